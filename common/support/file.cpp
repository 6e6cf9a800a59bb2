#include "common/support/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

std::string describe_failure(std::string_view action, std::string_view path, int error) {
  return concat("cannot ", action, " ", path, ": ", error_text(error));
}

/// Occupies those of 0, 1 and 2 that are closed, with descriptors that refuse reads and writes just the same.
class StandardPlaces {
 public:
  StandardPlaces() {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
      if (fcntl(fd, F_GETFD) < 0) taken_.at(fd) = Descriptor(open("/", O_PATH | O_CLOEXEC));
    }
  }
  StandardPlaces(const StandardPlaces&) = delete;
  StandardPlaces& operator=(const StandardPlaces&) = delete;

  ~StandardPlaces() {
    const int error = errno;
    for (Descriptor& place : taken_) {
      // An `open` can take long, and the program may have put a file of its own there meanwhile.
      if (place && (fcntl(place.get(), F_GETFL) & O_PATH) == 0) place.release();
    }
    errno = error;
  }

 private:
  std::array<Descriptor, STDERR_FILENO + 1> taken_;
};

}  // namespace

Descriptor::~Descriptor() {
  const int error = errno;
  if (fd_ >= 0) close(fd_);
  errno = error;
}

FileError::FileError(std::string_view action, std::string_view path)
    : std::runtime_error(describe_failure(action, path, errno)) {}

std::string error_text(int error) {
  std::array<char, 128> buffer{};
  return strerror_r(error, buffer.data(), buffer.size());
}

Descriptor open_file(const std::string& path, int flags, mode_t mode) {
  // Moving a writable file afterwards is too late: another thread may have printed into it by then.
  std::optional<StandardPlaces> places;
  if ((flags & O_ACCMODE) != O_RDONLY) places.emplace();
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (file && file.get() <= STDERR_FILENO)
    return Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  return file;
}

std::optional<std::string> read_small_file(const std::string& path, std::size_t limit) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  if (!file) return std::nullopt;
  std::string bytes;
  std::array<char, 4096> chunk{};
  while (bytes.size() < limit) {
    const ssize_t count = read(file.get(), chunk.data(), std::min(chunk.size(), limit - bytes.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) bytes.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

std::size_t write_fully(int fd, std::string_view bytes) {
  std::size_t written = 0;
  while (written < bytes.size()) {
    const ssize_t count = write(fd, bytes.data() + written, bytes.size() - written);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    written += static_cast<std::size_t>(count);
  }
  return written;
}

std::string directory_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

void create_directories(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return;
  const std::string parent = directory_of(path);
  if (parent != path) create_directories(parent);
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) throw FileError("create the directory", path);
}

}  // namespace cuprofile
