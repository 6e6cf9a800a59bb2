#include "cli/reader/decoding.hpp"

#include <zlib.h>

#include <array>
#include <new>

#include "cli/reader/input_error.hpp"
#include "common/support/utf8.hpp"

namespace cuprofile::cli {
namespace {

class GzipSource : public ByteSource {
 public:
  explicit GzipSource(Bytes packed) : packed_(std::move(packed)) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;

  std::size_t read(char* buffer, std::size_t size) override {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = static_cast<uInt>(size);
    while (stream_.avail_out == size) {
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_STREAM_END) {
        inflateReset(&stream_);  // `cat a.gz b.gz` is a gzip file too.
      } else if (status == Z_BUF_ERROR) {
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = static_cast<uInt>(packed_->read(input_.data(), input_.size()));
        if (stream_.avail_in == 0) break;
      } else if (status != Z_OK) {
        throw InputError(std::string("damaged gzip data: ") + (stream_.msg ? stream_.msg : zError(status)));
      }
    }
    return size - stream_.avail_out;
  }

  bool cut_short() const override { return stream_.total_in > 0; }

 private:
  Bytes packed_;
  z_stream stream_{};
  std::array<char, 1 << 15> input_{};
};

class Utf16Source : public ByteSource {
 public:
  Utf16Source(Bytes wide, bool big_endian) : wide_(std::move(wide)), big_endian_(big_endian) {}

  std::size_t read(char* buffer, std::size_t size) override {
    while (text_.empty()) {
      std::array<char, 4096> input{};
      const std::size_t got = wide_->read(input.data(), input.size());
      if (got == 0) return 0;
      for (std::size_t i = 0; i < got; ++i) take_byte(static_cast<unsigned char>(input[i]));
    }
    const std::size_t got = text_.copy(buffer, size);
    text_.erase(0, got);
    return got;
  }

  bool cut_short() const override { return wide_->cut_short(); }

 private:
  void take_byte(std::uint32_t byte) {
    mid_unit_ = !mid_unit_;
    if (mid_unit_) {
      first_byte_ = byte;
      return;
    }
    const std::uint32_t unit = big_endian_ ? first_byte_ << 8 | byte : byte << 8 | first_byte_;
    if ((unit & 0xfc00) == 0xd800) {
      high_surrogate_ = unit & 0x3ff;
    } else {
      append_code_point(
          text_, (unit & 0xfc00) == 0xdc00 ? 0x10000 + (high_surrogate_ << 10 | (unit & 0x3ff)) : unit);
    }
  }

  Bytes wide_;
  bool big_endian_;
  bool mid_unit_ = false;
  std::uint32_t first_byte_ = 0;
  std::uint32_t high_surrogate_ = 0;
  std::string text_;
};

/// The first two bytes, which stay in `source`.
std::string peek_magic(Bytes& source) {
  std::string magic;
  for (char byte = 0; magic.size() < 2 && source->read(&byte, 1) == 1;) magic += byte;
  source = from_memory(magic, std::move(source));
  return magic;
}

}  // namespace

Decoded decode(Bytes raw) {
  Decoded decoded{std::move(raw)};
  std::string magic = peek_magic(decoded.bytes);
  if (magic == "\x1f\x8b") {
    decoded = {std::make_unique<GzipSource>(std::move(decoded.bytes)), false};
    magic = peek_magic(decoded.bytes);
  }
  if (magic == "\xff\xfe" || magic == "\xfe\xff") {
    decoded = {std::make_unique<Utf16Source>(std::move(decoded.bytes), magic[0] == '\xfe'), false};
  }
  return decoded;
}

}  // namespace cuprofile::cli
