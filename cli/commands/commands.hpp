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
void add_check_command(CLI::App& app, int& status);
void add_counters_command(CLI::App& app, int& status);

// Running a job.
/// Also takes the program and its arguments off the command line, by lowering `argc`.
void add_run_command(CLI::App& app, int& status, int& argc, char** argv);
void add_doctor_command(CLI::App& app, int& status);
void add_env_command(CLI::App& app, int& status);

}  // namespace cuprofile::cli
