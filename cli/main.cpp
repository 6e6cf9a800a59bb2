#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>

#include "cli/commands.hpp"

namespace {

constexpr int usage_error = 2;

int run(int argc, char** argv) {
  CLI::App app("A headless GPU profiler that brings back CUDA_PROFILE=1.", "cuprofile");
  app.set_version_flag("--version", "cuprofile " CUPROFILE_VERSION);
  app.require_subcommand(1);

  int status = 0;
  // Running a job.
  cuprofile::cli::add_env_command(app, status);

  // Setting a job up.

  // Reading logs.

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_error;
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cuprofile: %s\n", error.what());
    return usage_error;
  }
}
