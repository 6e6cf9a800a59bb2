#pragma once

#include <string>

namespace cuprofile {

/// A kernel's name as its author wrote it; the name itself if it is not a mangled one.
///
/// `__cxa_demangle` refuses names of over 1,024 bytes, which CUTLASS and Thrust produce. Of those only the
/// function's own name is demangled. The rest stays mangled, which keeps a template's instances apart.
std::string demangle(const std::string& name);

/// The text in which `skipkernels`, `counterkernels` and `--kernel` search: `demangle(name)`, and after it
/// the qualified names from any part that stayed mangled. So `flash::` finds
/// `cutlass::device_kernel<flash::...>` at any length.
std::string demangle_for_search(const std::string& name);

}  // namespace cuprofile
