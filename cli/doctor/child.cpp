#include "cli/doctor/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>
#include <thread>

namespace cuprofile::cli::doctor {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void fail(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

[[noreturn]] void be_the_child(int output, void* shared, const std::function<void(void*)>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // A child that is stuck in the kernel must not keep our caller's pipes open.
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  try {
    work(shared);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    _exit(1);
  }
  std::exit(0);
}

bool ends_within(pid_t child, std::chrono::milliseconds limit, int& status) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (waitpid(child, &status, WNOHANG) != child) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

std::string start_of(int file) {
  std::string text(std::size_t{16} << 10, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(0, pread(file, text.data(), text.size(), 0))));
  return text;
}

}  // namespace

std::string describe(const Ending& ending, std::chrono::seconds limit) {
  if (ending.timed_out) return fmt::format("hung for {} s", limit.count());
  if (ending.signal != 0) return fmt::format("crashed ({})", strsignal(ending.signal));
  return fmt::format("ended the process with status {}", ending.status);
}

Ending run_in_child(std::chrono::milliseconds limit, void* result, std::size_t size,
                    const std::function<void(void*)>& work) {
  void* shared = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) fail("cannot share memory with a child");
  std::memcpy(shared, result, size);
  const int output = memfd_create("output", MFD_CLOEXEC);
  if (output < 0) fail("cannot keep a child's output");

  std::signal(SIGCHLD,
              SIG_DFL);  // Ignored, as some launchers leave it, there would be no status to wait for.
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) fail("cannot start a child");
  if (child == 0) be_the_child(output, shared, work);

  Ending ending;
  int status = 0;
  if (!ends_within(child, limit, status)) {
    ending.timed_out = true;
    kill(child, SIGKILL);
    ends_within(child, 1s, status);  // Not even SIGKILL ends a process that waits inside the driver.
  } else if (WIFSIGNALED(status)) {
    ending.signal = WTERMSIG(status);
  } else {
    ending.status = WEXITSTATUS(status);
  }
  ending.output = start_of(output);
  std::memcpy(result, shared, size);
  munmap(shared, size);
  close(output);
  return ending;
}

}  // namespace cuprofile::cli::doctor
