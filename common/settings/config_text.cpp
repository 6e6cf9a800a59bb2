#include "common/settings/config_text.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/support/clock.hpp"
#include "common/support/file.hpp"
#include "common/support/utf8.hpp"

namespace cuprofile {
namespace {

constexpr std::size_t largest_config = 1 << 20;
constexpr Duration longest_wait = 5s;

struct Encoding {
  std::size_t width = 1;
  bool big_endian = false;
};

/// By the byte order mark or, without one, by the zero bytes of the first character, which is ASCII.
Encoding detect_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return {4, false};
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return {4, true};
  if (bytes.starts_with("\xff\xfe")) return {2, false};
  if (bytes.starts_with("\xfe\xff")) return {2, true};
  if (bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0')) return {2, bytes[0] == '\0'};
  return {};
}

std::uint32_t take_character(std::string_view& bytes, Encoding encoding) {
  if (encoding.width == 1) return take_code_point(bytes);
  if (bytes.size() < encoding.width) throw std::runtime_error("it ends in the middle of a character");
  std::uint32_t unit = 0;
  for (std::size_t i = 0; i < encoding.width; ++i) {
    unit = unit << 8 | static_cast<unsigned char>(bytes[encoding.big_endian ? i : encoding.width - 1 - i]);
  }
  bytes.remove_prefix(encoding.width);
  return unit;
}

bool is_wide_blank(std::uint32_t c) {
  return c == 0xa0 || (c >= 0x2000 && c <= 0x200a) || c == 0x202f || c == 0x205f || c == 0x3000;
}

/// Byte order marks, zero-width spaces, direction marks, the soft hyphen, and the end-of-file mark of DOS.
bool is_invisible(std::uint32_t c) {
  return c == 0xfeff || (c >= 0x200b && c <= 0x200f) || c == 0x2060 || c == 0xad || c == 0x1a;
}

}  // namespace

std::string read_config_bytes(const std::string& path) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw std::runtime_error(error_text(errno));
  if (S_ISDIR(status.st_mode)) throw std::runtime_error("it is a directory");

  const Time deadline = Clock::now() + longest_wait;
  std::string bytes;
  std::array<char, 4096> chunk{};
  while (bytes.size() <= largest_config) {
    if (!S_ISREG(status.st_mode)) {
      if (Clock::now() > deadline)
        throw std::runtime_error("it is a pipe or a device, and did not end within 5 s");
      // A FIFO reads as ended before its writer has come, and `poll` misses a writer that left before us.
      pollfd waiting{file.get(), POLLIN, 0};
      if (poll(&waiting, 1, 100) <= 0 && bytes.empty()) continue;
    }
    const ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(chunk.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR && (errno != EAGAIN || S_ISREG(status.st_mode))) {
      throw std::runtime_error(error_text(errno));
    }
  }
  throw std::runtime_error("it is larger than 1 MiB");
}

std::string normalize_config_text(std::string_view bytes) {
  const Encoding encoding = detect_encoding(bytes);
  std::string text;
  std::uint32_t previous = 0;
  while (!bytes.empty()) {
    const std::uint32_t c = take_character(bytes, encoding);
    if (c == 0) throw std::runtime_error("it holds zero bytes: it is no text file, or it mixes encodings");
    if (c == '\r' || c == '\n' || c == 0x2028 || c == 0x2029) {
      if (c != '\n' || previous != '\r') text += '\n';
    } else if (is_wide_blank(c)) {
      text += ' ';
    } else if (!is_invisible(c)) {
      append_code_point(text, c);
    }
    previous = c;
  }
  if (text.starts_with("{\\rtf")) throw std::runtime_error("it is rich text (RTF); save it as plain text");
  return text;
}

}  // namespace cuprofile
