#include "shim/output/file_sink.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "common/format/notes.hpp"
#include "common/support/clock.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

constexpr std::size_t write_size = std::size_t{256} << 10;

}  // namespace

FileSink::FileSink(std::string path, Descriptor file, std::optional<std::uint64_t> size_limit,
                   Messages& messages)
    : path_(std::move(path)), size_limit_(size_limit), messages_(messages) {
  id_ = file_.emplace(std::move(file)).id();
}

bool FileSink::append(const std::string& header, std::string_view line) {
  if (!has_header_) {
    has_header_ = true;
    unwritten_header_ = header;
  }
  if (line.empty()) return true;
  if (!cut_off_ && size_limit_ &&
      size_ + unwritten_header_.size() + buffer_.size() + line.size() > *size_limit_) {
    messages_.say(concat(
        path_, " has reached its limit of ", *size_limit_,
        " bytes and takes no more rows; the config line 'maxlogsize 10G' or 'maxlogsize off' lifts it"));
    cut_off_ = concat("maxlogsize was reached at ", format_time(unix_ns()));
  }
  if (cut_off_) {
    ++lost_[after_cut_off_];
    return false;
  }
  buffer_.append(line);
  ++buffered_rows_;
  if (buffer_.size() >= write_size) flush(false);
  return true;
}

void FileSink::flush(bool /*last*/) {
  if (write_lines(unwritten_header_, true) > 0) unwritten_header_.clear();
  const std::size_t written = unwritten_header_.empty() ? write_lines(buffer_, false) : 0;
  const auto missing = static_cast<std::uint64_t>(
      std::count(buffer_.begin() + static_cast<std::ptrdiff_t>(written), buffer_.end(), '\n'));
  rows_ += buffered_rows_ - missing;
  lost_[Lost::write_failed] += missing;
  buffer_.clear();
  buffered_rows_ = 0;
}

int FileSink::descriptor() {
  if (const int fd = file_ ? file_->get() : -1; fd >= 0) return fd;
  Descriptor again = open_file(path_, O_WRONLY | O_APPEND | O_NONBLOCK);
  if (!again) return -1;
  // An id of all zeros was never learnt.
  if (FileId::of(again.get()) != id_ && id_ != FileId{}) {
    errno = ESTALE;
    return -1;
  }
  id_ = file_.emplace(std::move(again)).id();
  return file_->get();
}

std::size_t FileSink::write_lines(std::string_view lines, bool all_or_none) {
  if (lines.empty() || after_cut_off_ == Lost::write_failed) return 0;
  const int fd = descriptor();
  std::size_t written = fd >= 0 ? write_fully(fd, lines) : 0;
  if (written < lines.size()) {
    const std::string failure = FileError("write", path_).what();
    if (!std::exchange(has_failed_, true)) {
      messages_.say(failure + "; the job goes on, and the rows that are lost are counted");
    }
    const std::size_t whole = all_or_none ? 0 : lines.substr(0, written).rfind('\n') + 1;
    if (whole < written) {
      const off_t end = lseek(fd, -static_cast<off_t>(written - whole), SEEK_CUR);
      // Another line after the cut one would make a row of both.
      if (end < 0 || ftruncate(fd, end) != 0) {
        cut_off_ = concat(failure, ", at ", format_time(unix_ns()));
        after_cut_off_ = Lost::write_failed;
      }
    }
    written = whole;
  }
  size_ += written;
  return written;
}

}  // namespace cuprofile
