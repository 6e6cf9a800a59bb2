#include "tests/support/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace cuprofile::test {
namespace fs = std::filesystem;
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void redirect(int fd, const char* path, int flags) {
  const int opened = open(path, flags, 0644);
  dup2(opened, fd);
  if (opened != fd) close(opened);
}

}  // namespace

TempDir::TempDir() {
  std::string pattern = fs::temp_directory_path() / "cuprofile-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const fs::path& path, const std::string& bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes))
    throw std::runtime_error("cannot write " + path.string());
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

Process::Process(const std::vector<std::string>& command, const Variables& variables, const fs::path& cwd) {
  Variables all = variables;
  for (const char* name :
       {"PATH", "HOME", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name)) all.emplace(name, value);
  }
  std::vector<std::string> assignments;
  for (const auto& [name, value] : all) assignments.emplace_back(name).append("=").append(value);
  std::vector<std::string> arguments = command;
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(assignments);
  const fs::path out_path = streams_ / "out";
  const fs::path err_path = streams_ / "err";

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ == 0) {
    setpgid(0, 0);
    redirect(0, "/dev/null", O_RDONLY);
    redirect(1, out_path.c_str(), O_WRONLY | O_CREAT | O_APPEND);
    redirect(2, err_path.c_str(), O_WRONLY | O_CREAT | O_APPEND);
    if (chdir(cwd.c_str()) == 0) execvpe(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  setpgid(pid_, pid_);
}

Process::~Process() {
  if (pid_ < 0) return;
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

Outcome Process::wait(std::chrono::seconds limit) {
  Outcome outcome;
  int status = 0;
  rusage usage{};
  outcome.timed_out = !eventually([&] { return wait4(pid_, &status, WNOHANG, &usage) == pid_; }, limit);
  if (outcome.timed_out) {
    kill(-pid_, SIGKILL);
    wait4(pid_, &status, 0, &usage);
  }
  pid_ = -1;
  if (WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) outcome.signal = WTERMSIG(status);
  outcome.peak_kib = usage.ru_maxrss;
  outcome.out = out();
  outcome.err = err();
  return outcome;
}

Outcome run(const std::vector<std::string>& command, const Variables& variables, const fs::path& cwd) {
  return Process(command, variables, cwd).wait();
}

bool on_path(const std::string& program) {
  return run({"sh", "-c", "command -v \"$0\"", program}).status == 0;
}

std::string source_path(const std::string& relative) { return fs::path(CUPROFILE_SOURCE_DIR) / relative; }
std::string build_path(const std::string& relative) { return fs::path(CUPROFILE_BUILD_DIR) / relative; }

fs::path shared_dir() {
  const char* chosen = std::getenv("CUPROFILE_SHARED");
  const fs::path dir = chosen != nullptr ? chosen : source_path("../shared");
  return fs::exists(dir / "legacy") ? dir : fs::path();
}

}  // namespace cuprofile::test
