#include <csignal>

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
