#pragma once

#include "shim/output/line_sink.hpp"
#include "shim/support/held_file.hpp"
#include "shim/support/messages.hpp"

namespace cuprofile {

/// Appends to a regular file, which always ends with a whole line. After a failure it goes on trying: a full
/// disk may be cleared.
class FileSink : public LineSink {
 public:
  FileSink(std::string path, Descriptor file, std::optional<std::uint64_t> size_limit, Messages& messages);

  bool append(const std::string& header, std::string_view line) override;
  void flush(bool last) override;

 private:
  int descriptor();
  /// How many bytes of `lines` are in the file afterwards: whole lines, or with `all_or_none` all or none.
  std::size_t write_lines(std::string_view lines, bool all_or_none);

  std::string path_;
  std::optional<HeldFile> file_;
  FileId id_;
  std::optional<std::uint64_t> size_limit_;
  Messages& messages_;

  bool has_header_ = false;
  std::string unwritten_header_;
  std::string buffer_;
  std::uint64_t buffered_rows_ = 0;
  std::uint64_t size_ = 0;
  Lost after_cut_off_ = Lost::size_limit;
};

}  // namespace cuprofile
