#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cuprofile::test {

using Variables = std::map<std::string, std::string>;

/// A fresh directory, removed with all that it holds.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// The file's bytes; empty if there is none.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& bytes);
std::vector<std::string> lines_of(const std::string& text);

/// Polls until `condition` holds; false if `limit` passes first.
bool eventually(const std::function<bool()>& condition,
                std::chrono::milliseconds limit = std::chrono::seconds(20));

struct Outcome {
  int status = -1;  ///< The exit status; -1 if a signal ended the process.
  int signal = 0;
  bool timed_out = false;
  long peak_kib = 0;
  std::string out;
  std::string err;
};

/// A program in a process group of its own. It inherits only PATH, HOME, LD_LIBRARY_PATH and the
/// sanitizers' options; `variables` come on top.
class Process {
 public:
  Process(const std::vector<std::string>& command, const Variables& variables,
          const std::filesystem::path& cwd);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  std::string out() const { return read_file(streams_ / "out"); }
  std::string err() const { return read_file(streams_ / "err"); }

  /// Kills the group once `limit` has passed.
  Outcome wait(std::chrono::seconds limit = std::chrono::seconds(120));

 private:
  TempDir streams_;
  pid_t pid_ = -1;
};

Outcome run(const std::vector<std::string>& command, const Variables& variables = {},
            const std::filesystem::path& cwd = ".");

bool on_path(const std::string& program);

/// Paths in the checkout and in the build tree. Only process.cpp is compiled with them, so that a compiler
/// cache serves the tests of any clone.
std::string source_path(const std::string& relative = ".");
std::string build_path(const std::string& relative = ".");

/// The reference material beside the checkout, which users do not have; empty where it is absent.
std::filesystem::path shared_dir();

}  // namespace cuprofile::test
