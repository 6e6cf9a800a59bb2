#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

namespace cuprofile::cli {

/// A stream of bytes. Failures are `InputError`s without the file's name, which the line reader adds.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Up to `size` bytes; none only at the end.
  virtual std::size_t read(char* buffer, std::size_t size) = 0;

  /// After the end: whether it came in the middle of a compressed stream.
  virtual bool cut_short() const { return false; }
};

using Bytes = std::unique_ptr<ByteSource>;
using ByteCount = std::atomic<std::uint64_t>;

/// The file from `offset` on; `-` is standard input. What is read is added to `progress`.
Bytes open_bytes(const std::filesystem::path& path, std::uint64_t offset = 0, ByteCount* progress = nullptr);

/// `head`, and then whatever `rest` holds.
Bytes from_memory(std::string head, Bytes rest = nullptr);

/// Lets the beginning of a pipe be read more than once.
class Rewindable {
 public:
  explicit Rewindable(Bytes source) : source_(std::move(source)) {}

  /// From the first byte, keeping what is read for the next reader.
  Bytes preview();

  /// From the first byte, for the last time.
  Bytes consume() { return from_memory(std::move(seen_), std::move(source_)); }

 private:
  Bytes source_;
  std::string seen_;
};

}  // namespace cuprofile::cli
