#pragma once

#include <sys/types.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace cuprofile {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// "cannot open x: No such file or directory", from `errno`.
class FileError : public std::runtime_error {
 public:
  FileError(std::string_view action, std::string_view path);
};

std::string error_text(int error);

/// Opens with `O_CLOEXEC`, and never as 0, 1 or 2: a program that has closed those may still print to them.
Descriptor open_file(const std::string& path, int flags, mode_t mode = 0666);

/// The first `limit` bytes of a regular file, or one under /proc.
std::optional<std::string> read_small_file(const std::string& path, std::size_t limit = 1 << 20);

/// How many bytes were written; if not all, `errno` says why.
std::size_t write_fully(int fd, std::string_view bytes);

/// The part before the last slash; "." if there is none.
std::string directory_of(const std::string& path);

/// Like `mkdir -p`. Throws `FileError`.
void create_directories(const std::string& path);

}  // namespace cuprofile
