#include "tests/install/installed.hpp"

using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

std::string module_system() {
  for (const char* init :
       {"/usr/share/lmod/lmod/init/bash", "/usr/share/modules/init/bash", "/usr/share/Modules/init/bash"}) {
    if (std::filesystem::exists(init)) return init;
  }
  return "";
}

}  // namespace

TEST_CASE("the module loads and unloads from a moved install" * doctest::skip(module_system().empty())) {
  const MovedInstall install;
  const TempDir site;
  std::string modules = install / "share/modulefiles";
  SUBCASE("in place") {}
  SUBCASE("linked into a site's tree") {
    std::filesystem::create_directory(site / "cuprofile");
    std::filesystem::create_symlink(modules + "/cuprofile/" CUPROFILE_VERSION, site / "cuprofile/1.0");
    modules = site.path();
  }
  const std::string script = R"(
      . "$0" && module use "$1" && module load cuprofile || exit
      echo "$CUDA_INJECTION64_PATH"; type -P cuprofile
      module unload cuprofile; echo "${CUDA_INJECTION64_PATH-unset}")";
  CHECK(lines_of(output_of({"bash", "-c", script, module_system(), modules}, {{"HOME", site.path()}})) ==
        Words{install / "lib/libcuprofile.so", install / "bin/cuprofile", "unset"});
}
