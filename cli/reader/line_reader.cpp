#include "cli/reader/line_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cli/reader/input_error.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

// Small enough to stay in the cache, and for a thousand logs to be open at once.
constexpr std::size_t chunk = 1 << 16;

}  // namespace

LineReader::LineReader(Bytes text, std::string name, std::uint64_t offset, std::uint64_t lines_before)
    : source_(std::move(text)),
      name_(std::move(name)),
      buffer_(chunk),
      buffer_offset_(offset),
      number_(lines_before) {}

bool LineReader::next(Line& line) {
  if (after_cr_ && (begin_ < end_ || refill()) && buffer_[begin_] == '\n') ++begin_;
  const char* stop = find_line_end();
  while (stop == nullptr && refill()) stop = find_line_end();
  if (begin_ == end_) return false;

  const char* first = buffer_.data() + begin_;
  line.terminated = stop != nullptr;
  line.text = {first, line.terminated ? static_cast<std::size_t>(stop - first) : end_ - begin_};
  refuse_if_too_long(line.text.size());
  after_cr_ = line.terminated && *stop == '\r';
  line_offset_ = offset();
  begin_ += line.text.size() + (line.terminated ? 1 : 0);
  ++number_;
  return true;
}

const char* LineReader::find_line_end() const {
  const char* first = buffer_.data() + begin_;
  if (!has_cr_) return static_cast<const char*>(std::memchr(first, '\n', end_ - begin_));
  const char* last = buffer_.data() + end_;
  const char* stop = std::find_if(first, last, [](char c) { return c == '\n' || c == '\r'; });
  return stop == last ? nullptr : stop;
}

bool LineReader::refill() {
  refuse_if_too_long(end_ - begin_);
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  buffer_offset_ += begin_;
  end_ -= std::exchange(begin_, 0);
  if (end_ > buffer_.size() / 2) buffer_.resize(2 * buffer_.size());

  std::size_t got = 0;
  try {
    got = source_->read(buffer_.data() + end_, buffer_.size() - end_);
  } catch (const std::runtime_error& error) {
    throw InputError(concat(name_, ": ", error.what()));
  }
  has_cr_ = has_cr_ || std::memchr(buffer_.data() + end_, '\r', got) != nullptr;
  end_ += got;
  return got > 0;
}

void LineReader::refuse_if_too_long(std::size_t length) const {
  if (length > longest_line)
    throw InputError(concat(name_, ":", number_ + 1, ": the line is over 1 MiB long"));
}

}  // namespace cuprofile::cli
