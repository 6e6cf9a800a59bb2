#pragma once

namespace CLI {
class App;
}

// Each subcommand adds itself to the command line. Its callback leaves the exit status in `status`;
// an exception that escapes it is printed, and gives status 2.
namespace cuprofile::cli {

// Reading logs.
void add_reading_commands(CLI::App& app, int& status);

// Setting a job up.

// Running a job.
void add_env_command(CLI::App& app, int& status);

}  // namespace cuprofile::cli
