#include "cli/analysis/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "common/format/escape.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// The C++ runtime refuses a name of over 1,024 bytes, as Thrust's and CUTLASS's can be. Its scopes come
/// first and are easy to read; the rest stays as it is, which keeps the instances of a template apart.
std::string demangle_scopes(const std::string& name) {
  std::string_view rest = std::string_view(name).substr(name.starts_with("_ZN") ? 3 : 2);
  std::vector<std::string_view> scopes;
  for (std::size_t length = 0; !rest.empty() && is_digit(rest[0]);) {
    const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(stop - rest.data());
    if (error != std::errc() || length > rest.size()) return name;
    scopes.push_back(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return scopes.empty() || !rest.starts_with('I') ? name
                                                  : concat(join(scopes, "::"), "<", rest.substr(1), ">");
}

}  // namespace

std::string demangle(std::string_view method) {
  std::string name = unescape_cell(method);
  // Without the prefix, a kernel called `f` would come back as the type `float`.
  if (!name.starts_with("_Z") || name.find('\0') != std::string::npos) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : demangle_scopes(name);
}

NameBook::NameBook(const std::string& pattern, bool keep_mangled) : keep_mangled_(keep_mangled) {
  try {
    if (!pattern.empty()) pattern_.emplace(pattern);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(concat("--kernel: '", pattern, "' is no regular expression: ", error.what()));
  }
}

const Name& NameBook::find(std::string_view method) {
  const std::lock_guard lock(mutex_);
  if (const auto known = by_method_.find(method); known != by_method_.end()) return *known->second;

  Name& name = names_.emplace_back(Name{std::string(method), demangle(method), kind_of(method)});
  name.selected = !pattern_ || pattern_->found_in(name.text) || pattern_->found_in(name.method);
  if (keep_mangled_) name.text = name.method;
  by_method_.emplace(name.method, &name);
  return name;
}

}  // namespace cuprofile::cli
