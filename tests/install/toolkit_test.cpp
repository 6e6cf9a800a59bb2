#include "tests/support/built.hpp"

using namespace cuprofile;
using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

/// A configure run against a stand-in toolkit. CI also builds in NVIDIA's layout, and in conda-forge's own.
struct Trial {
  TempDir dir;
  std::string root = dir / "toolkit";

  explicit Trial(const std::string& layout) {
    output_of({source("tests/install/stand_in_toolkit.sh"), layout, build_path(), root});
  }

  Outcome configure(const Words& more = {}) const {
    Outcome outcome =
        run(Words{CUPROFILE_CMAKE, "-S", source_path(), "-B", dir / "build", "-G", CUPROFILE_GENERATOR,
                  concat("-DCMAKE_PREFIX_PATH=", CUPROFILE_PREFIX_PATH), "-DCUDAToolkit_ROOT=" + root} +
            more);
    outcome.err = join(split(outcome.err, blanks), " ");  // CMake wraps its messages.
    return outcome;
  }

  void check_refused(const std::string& advice, const Words& more = {}) const {
    const Outcome outcome = configure(more);
    CHECK(outcome.status == 1);
    CHECK_HOLDS(outcome.err, advice);
  }
};

}  // namespace

TEST_CASE("CUPTI is found in each layout, and nvcc is not needed") {
  for (const auto& [layout, headers, library] :
       {std::tuple{"nvidia", "/extras/CUPTI/include,", "/extras/CUPTI/lib64/"},
        std::tuple{"debian", "/include,", "/lib/"}, std::tuple{"conda", "/targets/", "/targets/"}}) {
    const Trial trial(layout);
    const Outcome outcome = trial.configure();
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK_HOLDS(outcome.out, "headers in " + trial.root + headers);
    CHECK_HOLDS(outcome.out, "library " + trial.root + library);
    CHECK_HOLDS(outcome.out, "No nvcc");
  }
}

TEST_CASE("with nvcc and no MPI, only the MPI example is left out" * doctest::skip(!on_path("nvcc"))) {
  const Trial trial("nvidia");
  const Outcome outcome =
      trial.configure({"-DCMAKE_CUDA_COMPILER=nvcc", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"});
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK_HOLDS(outcome.out, "the halo example is left out");
  CHECK_HOLDS(read_file(trial.dir / "build/compile_commands.json"), "examples/coalescing.cu");
}

TEST_CASE("what the toolkit lacks is named with its package") {
  const Trial trial("debian");
  std::filesystem::remove(trial.root + "/include/nvtx3");
  trial.check_refused("cuda-nvtx-dev");
  std::filesystem::remove(trial.root + "/include/crt");
  trial.check_refused("cuda-crt");
  std::filesystem::remove(trial.root + "/include/cupti_range_profiler.h");
  trial.check_refused("older than CUDA 12.6");
  std::filesystem::remove(trial.root + "/include/cupti.h");
  trial.check_refused("libcupti-dev");
  std::filesystem::remove(trial.root + "/include/cuda.h");
  trial.check_refused("nvidia-cuda-dev");
}

TEST_CASE("a missing library is named with its package") {
  const Trial trial("nvidia");
  for (const auto& [name, package] : Variables{{"yaml-cpp", "libyaml-cpp-dev"},
                                               {"CLI11", "libcli11-dev"},
                                               {"Eigen3", "libeigen3-dev"},
                                               {"fmt", "libfmt-dev"},
                                               {"nlohmann_json", "nlohmann-json3-dev"},
                                               {"ZLIB", "zlib1g-dev"},
                                               {"doctest", "doctest-dev"}}) {
    trial.check_refused("Install " + package,
                        {"-UCMAKE_DISABLE_FIND_PACKAGE_*", "-DCMAKE_DISABLE_FIND_PACKAGE_" + name + "=ON"});
  }
}
