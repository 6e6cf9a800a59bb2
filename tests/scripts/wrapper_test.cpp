#include <csignal>

#include "tests/fake/fake.hpp"
#include "tests/support/built.hpp"

using namespace cuprofile::test;
using namespace cuprofile::test::built;

TEST_CASE("the wrapper keeps arguments, exit status and signal") {
  CHECK(output_of({wrapper(), "printf", "[%s]", "a b", "", "*", "--", "$HOME"}) == "[a b][][*][--][$HOME]");
  CHECK(run({wrapper(), "sh", "-c", "exit 42"}).status == 42);
  CHECK(run({wrapper(), "--", "sh", "-c", "kill -TERM $$"}).signal == SIGTERM);
  CHECK(run({wrapper(), "no-such-program"}).status == 127);
  CHECK(run({wrapper()}).status == 2);
}

TEST_CASE("an old script runs unchanged under the wrapper, from an empty environment") {
  const TempDir dir;
  write_script(dir / "old.sh", R"(export CUDA_PROFILE=1 CUDA_PROFILE_CSV=1 CUDA_PROFILE_LOG=cuda_profile.csv
      "$@" && grep -v '^#' cuda_profile.csv | cut -d, -f1,2)");
  const std::string libraries = "LD_LIBRARY_PATH=" + on_fake_gpu().at("LD_LIBRARY_PATH");
  CHECK(output_of({"env", "-i", libraries, wrapper(), "./old.sh", fake_app, "launch relax us=7"}, {},
                  dir.path()) == "method,gputime\nrelax,7.000\n");
}

TEST_CASE("the wrapper finds the shim through a link, and switches nothing on") {
  const TempDir dir;
  std::filesystem::create_symlink(wrapper(), dir / "link");
  CHECK(output_of({"env", "-i", dir / "link", "sh", "-c", "echo $CUDA_INJECTION64_PATH,$CUDA_PROFILE"}) ==
        shim() + ",\n");
}

TEST_CASE("the wrapper says when it displaces another tool, and leaves that tool NVTX") {
  const Outcome outcome =
      run({wrapper(), "sh", "-c", "echo $CUDA_INJECTION64_PATH $NVTX_INJECTION64_PATH"},
          {{"CUDA_INJECTION64_PATH", "/other.so"}, {"NVTX_INJECTION64_PATH", "/other.so"}});
  CHECK(outcome.out == shim() + " /other.so\n");
  CHECK_HOLDS(outcome.err, "replaces /other.so");
}

TEST_CASE("without its shim the wrapper says so, and runs the job") {
  const TempDir dir;
  std::filesystem::create_directory(dir / "bin");
  std::filesystem::copy(wrapper(), dir / "bin");
  const Outcome outcome = run({dir / "bin/cuprofile-launch", "echo", "ran"});
  CHECK(outcome.out == "ran\n");
  CHECK_HOLDS(outcome.err, "libcuprofile.so is missing");
}

TEST_CASE("each component of a heterogeneous srun step gets the shim") {
  const TempDir dir;
  write_script(dir / "srun", R"(echo "$@")");
  const std::string list = "CUDA_INJECTION64_PATH,NVTX_INJECTION64_PATH";
  CHECK(output_of({wrapper(), dir / "srun", "--export=NONE", "true", "--export=A", ":", "--export", "B",
                   "true"}) == "--export=" + list + " true --export=A : --export B," + list + " true\n");
}
