#include "tests/install/installed.hpp"

using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

/// Runs `setup` in the shell, with $BIN naming an install whose path holds all that a shell could trip over.
void check_sets_up(const Words& shell, const std::string& setup, Variables variables = {}) {
  const MovedInstall install(R"(it's a "$prefix"!x \ (*))");
  variables["BIN"] = install / "bin";
  const std::string show =
      "; printenv CUDA_INJECTION64_PATH; printenv NVTX_INJECTION64_PATH; bash -c 'type -P cuprofile'";
  CHECK(lines_of(output_of(shell + Words{setup + show}, variables)) ==
        Words{install / "lib/libcuprofile.so", install / "lib/libcuprofile.so", install / "bin/cuprofile"});
}

}  // namespace

TEST_CASE("cuprofile env sets up sh") {
  check_sets_up({"sh", "-c"}, R"sh(eval "$("$BIN/cuprofile" env)")sh");
}

TEST_CASE("cuprofile env sets up tcsh" * doctest::skip(!on_path("tcsh"))) {
  check_sets_up({"tcsh", "-fc"}, "cd $BIN:q; eval \"`./cuprofile env`\"", {{"SHELL", "/bin/tcsh"}});
}

TEST_CASE("cuprofile env sets up fish" * doctest::skip(!on_path("fish"))) {
  check_sets_up({"fish", "--no-config", "-c"}, "$BIN/cuprofile env --shell fish | source");
}

TEST_CASE("the file to source sets up bash, under its strictest options") {
  check_sets_up({"bash", "-euc"}, R"(. "$BIN/cuprofile-env.sh")");
}

TEST_CASE("the file to source sets up zsh" * doctest::skip(!on_path("zsh"))) {
  check_sets_up({"zsh", "-fc"}, R"(. "$BIN/cuprofile-env.sh")");
}

TEST_CASE("the file to source sets up sh, which finds it on PATH") {
  check_sets_up({"sh", "-c"}, R"(PATH=$BIN:$PATH; . cuprofile-env.sh)");
}

TEST_CASE("cuprofile env leaves alone what is in place") {
  CHECK(output_of({command(), "env"}, {{"PATH", path("bin")}, {"NVTX_INJECTION64_PATH", "/other.so"}}) ==
        "export CUDA_INJECTION64_PATH='" + shim() + "';\n");
}
