#include "shim/support/messages.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "common/format/escape.hpp"
#include "common/support/file.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

constexpr std::size_t longest_message = 3000;  // A line of up to PIPE_BUF is never mixed with another rank's.
constexpr std::size_t most_messages = 256;

/// Where stderr is closed, its number goes to the next file that anyone opens: the job's data, a pipe of the
/// driver, or the log. Those mostly close on exec, which a stream that was inherited or redirected does not.
bool is_stderr_open() noexcept { return fcntl(STDERR_FILENO, F_GETFD) == 0; }

const bool began_without_stderr = !is_stderr_open();

/// A failed write sends its signal to the writing thread, which can take it before the application sees it.
void write_without_signals(std::string_view line) {
  sigset_t write_signals;
  sigset_t applications_mask;
  sigemptyset(&write_signals);
  sigaddset(&write_signals, SIGPIPE);
  sigaddset(&write_signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &write_signals, &applications_mask);
  sigset_t pending;
  sigpending(&pending);
  if (write_fully(STDERR_FILENO, line) < line.size() && (errno == EPIPE || errno == EFBIG)) {
    const int raised = errno == EPIPE ? SIGPIPE : SIGXFSZ;
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, raised);
    const timespec at_once{};
    if (sigismember(&pending, raised) == 0) sigtimedwait(&ours, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &applications_mask, nullptr);
}

}  // namespace

void print_message(const std::string& text, std::optional<unsigned> rank) {
  if (began_without_stderr || !is_stderr_open()) return;
  constexpr int timeout_ms = 200;
  pollfd stream{STDERR_FILENO, POLLOUT, 0};
  if (poll(&stream, 1, timeout_ms) == 0) return;
  write_without_signals(concat("cuprofile: ", rank ? concat("rank ", *rank, ": ") : "",
                               printable(text, longest_message), "\n"));
}

void Messages::say(const std::string& text, bool aloud) { say_within(most_messages, text, aloud); }

void Messages::warn_of_hang(const std::string& text) { say_within(2 * most_messages, text, true); }

void Messages::say_within(std::size_t most, const std::string& text, bool aloud) {
  {
    const std::lock_guard lock(mutex_);
    if (said_.size() >= most || is_among(text, said_)) return;
    said_.push_back(text);
  }
  if (aloud && !silent_) print_message(text, rank_);
}

std::vector<std::string> Messages::all() const {
  const std::lock_guard lock(mutex_);
  return said_;
}

std::size_t Messages::count() const {
  const std::lock_guard lock(mutex_);
  return said_.size();
}

}  // namespace cuprofile
