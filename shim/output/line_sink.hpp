#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/format/tally.hpp"

namespace cuprofile {

/// Takes whole lines, and accounts for each one: it is either written or lost. Failures become messages.
class LineSink {
 public:
  virtual ~LineSink() = default;

  /// `header` stands above the line: a stream that several logs share repeats it when it changes. It is
  /// told apart by its address. An empty line writes the header alone. False if the line is lost at once.
  virtual bool append(const std::string& header, std::string_view line) = 0;

  /// The `last` one gives up on what it cannot write.
  virtual void flush(bool last) = 0;

  /// The name beside which its notes belong now: a file can be moved while it is written. Nothing if they
  /// have no place, as another log has taken the name.
  virtual std::optional<std::string> locate() { return std::nullopt; }

  std::uint64_t rows() const { return rows_; }
  const Tally<Lost>& lost() const { return lost_; }

  /// Whether a write has failed, and that was said.
  bool has_failed() const { return has_failed_; }

  /// Why it takes no more lines.
  const std::optional<std::string>& cut_off() const { return cut_off_; }

 protected:
  std::uint64_t rows_ = 0;
  Tally<Lost> lost_;
  bool has_failed_ = false;
  std::optional<std::string> cut_off_;
};

/// Stands for a file that could not be opened.
class NoSink : public LineSink {
 public:
  explicit NoSink(std::string reason) { cut_off_ = std::move(reason); }

  bool append(const std::string& /*header*/, std::string_view line) override {
    if (!line.empty()) ++lost_[Lost::write_failed];
    return false;
  }
  void flush(bool /*last*/) override {}
};

}  // namespace cuprofile
