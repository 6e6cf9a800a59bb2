#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cuprofile::cli {

using Exports = std::vector<std::pair<std::string, std::string>>;

inline constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* nvtx_injection_variable = "NVTX_INJECTION64_PATH";

void set_variables(const Exports& exports);

/// Whether `path` names this or another install's shim.
bool is_a_shim(std::string_view path);

/// The shim of this install. Throws if it is not there.
std::filesystem::path existing_shim();

/// What makes the driver and NVTX load the shim. Says on stderr if that displaces another tool, whose hold on
/// NVTX is left alone unless `take_nvtx`.
Exports shim_exports(bool take_nvtx);

enum class Shell { sh, csh, fish };

/// The syntax for a shell's name or path, such as `/bin/tcsh`.
Shell shell_named(std::string_view name);

/// A line that the shell can evaluate, whatever the value holds.
std::string export_line(Shell shell, std::string_view name, std::string_view value);
std::string prepend_to_path_line(Shell shell, std::string_view directory);

}  // namespace cuprofile::cli
