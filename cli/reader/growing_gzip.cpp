#include "cli/reader/growing_gzip.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>

#include "cli/reader/input_error.hpp"
#include "common/support/file.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {

class GrowingGzip::Text : public ByteSource {
 public:
  Text(GrowingGzip& source, std::uint64_t wanted_from)
      : source_(source),
        file_(open_file(source.path_, O_RDONLY)),
        file_offset_(source.member_offset_),
        text_offset_(source.text_offset_),
        wanted_from_(wanted_from) {
    constexpr int window_with_gzip_header = MAX_WBITS + 16;
    if (!file_) throw InputError(concat(source.path_.string(), ": ", error_text(errno)));
    if (inflateInit2(&stream_, window_with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() override { inflateEnd(&stream_); }

  std::size_t read(char* buffer, std::size_t size) override {
    while (text_offset_ < wanted_from_) {
      if (unpack(buffer, std::min<std::uint64_t>(size, wanted_from_ - text_offset_)) == 0) return 0;
    }
    return unpack(buffer, size);
  }

 private:
  std::size_t unpack(char* buffer, std::size_t size) {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = static_cast<uInt>(size);
    while (true) {
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        throw std::runtime_error(concat("damaged gzip data: ", zError(status)));
      const std::size_t count = size - stream_.avail_out;
      text_offset_ += count;
      if (count > 0) ends_line_ = buffer[count - 1] == '\n';
      if (status == Z_STREAM_END) end_member();
      if (count > 0) return count;
      if (stream_.avail_in == 0 && !refill()) return 0;
    }
  }

  void end_member() {
    inflateReset(&stream_);
    if (!ends_line_) return;
    source_.member_offset_ = file_offset_ - stream_.avail_in;
    source_.text_offset_ = text_offset_;
  }

  bool refill() {
    const ssize_t count =
        ::pread(file_.get(), packed_.data(), packed_.size(), static_cast<off_t>(file_offset_));
    if (count < 0) throw std::runtime_error(error_text(errno));
    stream_.next_in = packed_.data();
    stream_.avail_in = static_cast<uInt>(count);
    file_offset_ += stream_.avail_in;
    return count > 0;
  }

  GrowingGzip& source_;
  Descriptor file_;
  std::uint64_t file_offset_;
  std::uint64_t text_offset_;
  std::uint64_t wanted_from_;
  bool ends_line_ = false;
  z_stream stream_{};
  std::array<Bytef, 1 << 14> packed_{};
};

bool GrowingGzip::is_gzip(const std::filesystem::path& path) {
  return read_small_file(path, 2) == "\x1f\x8b";
}

Bytes GrowingGzip::open(std::uint64_t offset) { return std::make_unique<Text>(*this, offset); }

}  // namespace cuprofile::cli
