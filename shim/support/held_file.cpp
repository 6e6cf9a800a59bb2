#include "shim/support/held_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

namespace cuprofile {
namespace {

/// Atomic, as a fork can come at any moment. Files beyond these stay open in children.
std::array<std::atomic<const HeldFile*>, 256> held_files{};

void replace_entry(const HeldFile* from, const HeldFile* to) {
  for (std::atomic<const HeldFile*>& entry : held_files) {
    const HeldFile* expected = from;
    if (entry.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

std::optional<FileId> FileId::of(int fd) {
  struct stat status {};
  if (fstat(fd, &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

std::optional<FileId> FileId::at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

HeldFile::HeldFile(Descriptor file) : fd_(file.release()), id_(FileId::of(fd_).value_or(FileId{})) {
  replace_entry(nullptr, this);
}

HeldFile::~HeldFile() {
  replace_entry(this, nullptr);
  if (get() >= 0) close(fd_);
}

int HeldFile::get() const {
  const std::optional<FileId> now = FileId::of(fd_);
  if (now == id_) return fd_;
  if (now) errno = EBADF;
  return -1;
}

void HeldFile::close_all_after_fork() {
  for (std::atomic<const HeldFile*>& entry : held_files) {
    const HeldFile* file = entry.exchange(nullptr);
    if (file != nullptr && file->get() >= 0) close(file->fd_);
  }
}

}  // namespace cuprofile
