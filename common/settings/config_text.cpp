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
#include "common/support/wide_text.hpp"

namespace cuprofile {
namespace {

constexpr std::size_t largest_config = 1 << 20;
constexpr Duration longest_wait = 5s;

/// Text without a byte order mark comes back as it is.
std::string without_wide_encoding(std::string_view bytes) {
  const char* encoding = wide_encoding_of(bytes);
  if (encoding == nullptr) return std::string(bytes);
  WideTextDecoder decoder(encoding);
  std::string text = decoder.decode(bytes);
  if (decoder.mid_character()) throw std::runtime_error("it ends in the middle of a character");
  return text;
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
  const std::string narrow = without_wide_encoding(bytes);
  if (narrow.find('\0') != std::string::npos) {
    throw std::runtime_error(
        "it holds zero bytes: it is no text file, or UTF-16 without a byte order mark; save it as UTF-8");
  }
  std::string text;
  std::uint32_t previous = 0;
  for (std::string_view rest = narrow; !rest.empty();) {
    const std::uint32_t c = take_code_point(rest);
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
