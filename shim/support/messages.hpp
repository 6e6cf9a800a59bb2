#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace cuprofile {

/// One line on stderr, if the job has one. It raises no signal, and is dropped rather than wait for a full
/// pipe.
void print_message(const std::string& text, std::optional<unsigned> rank = std::nullopt);

/// All that the shim has to say. Each text is said once and kept for the notes. For any thread.
class Messages {
 public:
  explicit Messages(std::optional<unsigned> rank) : rank_(rank) {}

  /// Without `aloud` it goes to the notes alone.
  void say(const std::string& text, bool aloud = true);

  /// Always aloud, and with room of its own after the others have used up theirs.
  void warn_of_hang(const std::string& text);

  /// For when stderr is the log's own file.
  void keep_off_stderr() { silent_ = true; }

  std::vector<std::string> all() const;
  std::size_t count() const;

 private:
  void say_within(std::size_t most, const std::string& text, bool aloud);

  std::optional<unsigned> rank_;
  std::atomic<bool> silent_{false};
  mutable std::mutex mutex_;
  std::vector<std::string> said_;
};

}  // namespace cuprofile
