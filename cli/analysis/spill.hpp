#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace cuprofile::cli {

/// Bytes that are written once and read later, from any thread. The first few megabytes stay in memory, and
/// the rest go to an unnamed temporary file; where none can be written, they stay in memory too.
class Spill {
 public:
  /// Where a stretch of bytes was put.
  struct Ticket {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;
    bool in_file = false;
  };

  explicit Spill(std::size_t memory_limit = 4 << 20) : memory_limit_(memory_limit) {}
  ~Spill();
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;

  Ticket put(std::span<const std::uint8_t> bytes);

  /// Fills `buffer` from `position` in the ticket's bytes.
  void get(const Ticket& ticket, std::size_t position, std::span<std::uint8_t> buffer) const;

 private:
  std::size_t memory_limit_;
  mutable std::mutex mutex_;
  std::vector<std::uint8_t> memory_;
  int file_ = -1;
  bool file_failed_ = false;
  std::uint64_t file_size_ = 0;
};

}  // namespace cuprofile::cli
