#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

// A sick driver or file system hangs or crashes its caller, so whatever touches one runs in a child.
namespace cuprofile::cli::doctor {

/// Text that can lie in memory shared with a child. What does not fit is cut.
template <std::size_t capacity>
class FixedText {
 public:
  FixedText& operator=(std::string_view text) {
    bytes_.fill('\0');
    text.copy(bytes_.data(), capacity - 1);
    return *this;
  }
  std::string str() const { return bytes_.data(); }
  bool empty() const { return bytes_[0] == '\0'; }

 private:
  std::array<char, capacity> bytes_{};
};

struct Ending {
  bool timed_out = false;
  int signal = 0;      ///< That which ended the child, unless it timed out.
  int status = 0;      ///< Its exit status otherwise.
  std::string output;  ///< Its stdout and stderr.

  bool in_order() const { return !timed_out && signal == 0 && status == 0; }
};

/// "hung for 30 s", "crashed (Segmentation fault)"...
std::string describe(const Ending& ending, std::chrono::seconds limit);

Ending run_in_child(std::chrono::milliseconds limit, void* result, std::size_t size,
                    const std::function<void(void*)>& work);

/// Runs `work` in a forked child, which leaves by `exit` as a program would. `result` gets all that `work`
/// had filled in by the end, also if that was a hang or a crash.
template <class Result, class Work>
Ending run_in_child(std::chrono::milliseconds limit, Result& result, const Work& work) {
  static_assert(std::is_trivially_copyable_v<Result>);
  return run_in_child(limit, &result, sizeof result,
                      [&](void* shared) { work(*static_cast<Result*>(shared)); });
}

}  // namespace cuprofile::cli::doctor
