#include "cli/env/exports.hpp"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "cli/installation.hpp"
#include "common/settings/environment.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

std::string quoted_for(Shell shell, std::string_view text) {
  std::string result = "'";
  for (const char c : text) {
    if (shell == Shell::fish && (c == '\'' || c == '\\')) {
      result += {'\\', c};
    } else if (c == '\'') {
      result += R"('\'')";
    } else if (shell == Shell::csh && c == '!') {
      result += R"('\!')";
    } else {
      result += c;
    }
  }
  return result + "'";
}

// Each ends with a semicolon, as `eval` of an unquoted substitution joins the lines.
std::string assignment(Shell shell, std::string_view name, const std::string& words) {
  if (shell == Shell::csh) return concat("setenv ", name, " ", words, ";\n");
  if (shell == Shell::fish) return concat("set -gx ", name, " ", words, ";\n");
  return concat("export ", name, "=", words, ";\n");
}

}  // namespace

void set_variables(const Exports& exports) {
  for (const auto& [name, value] : exports) setenv(name.c_str(), value.c_str(), 1);
}

bool is_a_shim(std::string_view path) { return path.ends_with("libcuprofile.so"); }

std::filesystem::path existing_shim() {
  std::filesystem::path shim = shim_path();
  if (!std::filesystem::exists(shim)) {
    throw std::runtime_error(
        concat("the shim is missing: ", shim.string(), ". Move bin/ and lib/ only together"));
  }
  return shim;
}

Exports shim_exports(bool take_nvtx) {
  const std::string shim = existing_shim();
  Exports exports;
  const auto claim = [&](const char* name, bool displace) {
    const std::string holder = process_environment(name);
    if (!holder.empty() && !is_a_shim(holder)) {
      if (!displace) return;
      std::fprintf(stderr, "cuprofile: the shim replaces %s in %s\n", holder.c_str(), name);
    }
    exports.emplace_back(name, shim);
  };
  claim(injection_variable, true);
  claim(nvtx_injection_variable, take_nvtx);
  return exports;
}

Shell shell_named(std::string_view name) {
  if (name.ends_with("csh")) return Shell::csh;
  return name.ends_with("fish") ? Shell::fish : Shell::sh;
}

std::string export_line(Shell shell, std::string_view name, std::string_view value) {
  return assignment(shell, name, quoted_for(shell, value));
}

std::string prepend_to_path_line(Shell shell, std::string_view directory) {
  const char* rest = shell == Shell::fish ? " $PATH" : ":\"$PATH\"";
  return assignment(shell, "PATH", quoted_for(shell, directory) + rest);
}

}  // namespace cuprofile::cli
