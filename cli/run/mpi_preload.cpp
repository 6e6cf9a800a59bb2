#include "cli/run/mpi_preload.hpp"

#include <cstdio>

#include "cli/env/exports.hpp"
#include "cli/installation.hpp"
#include "common/settings/environment.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {

void preload_mpi_library() {
  const std::string name = "libcuprofile_mpi.so";
  const std::string library = shim_path().replace_filename(name);
  const std::string preloaded = process_environment("LD_PRELOAD");
  if (contains(preloaded, name)) return;
  const char* obstacle = !std::filesystem::exists(library) ? "is missing"
                         : library.find_first_of(" :") != std::string::npos
                             ? "cannot be preloaded from a path with a blank or a colon"
                             : nullptr;
  if (obstacle != nullptr) {
    std::fprintf(stderr, "cuprofile: %s %s; MPI calls are not recorded\n", library.c_str(), obstacle);
    return;
  }
  // Last, as a sanitizer's runtime must be first, and other MPI tools reach it through the PMPI_ names.
  set_variables({{"LD_PRELOAD", concat(preloaded, preloaded.empty() ? "" : ":", library)}});
}

}  // namespace cuprofile::cli
