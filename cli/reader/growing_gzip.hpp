#pragma once

#include "cli/reader/byte_source.hpp"

namespace cuprofile::cli {

/// A gzip file to which members are being added. It remembers where the last whole one ended, so that
/// following the file costs only what is new.
class GrowingGzip {
 public:
  static bool is_gzip(const std::filesystem::path& path);

  explicit GrowingGzip(std::filesystem::path path) : path_(std::move(path)) {}

  /// The text from `offset` on, which must not lie before the last whole line that was read.
  Bytes open(std::uint64_t offset);

 private:
  class Text;

  std::filesystem::path path_;
  std::uint64_t member_offset_ = 0;  ///< In the file, after a member that ends with a line.
  std::uint64_t text_offset_ = 0;    ///< The same place in the text.
};

}  // namespace cuprofile::cli
