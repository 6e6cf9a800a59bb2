#pragma once

#include <sys/types.h>

#include <optional>

#include "common/support/file.hpp"

namespace cuprofile {

/// Names a file whatever its path.
struct FileId {
  dev_t device = 0;
  ino_t inode = 0;

  bool operator==(const FileId&) const = default;

  static std::optional<FileId> of(int fd);
  static std::optional<FileId> at(const std::string& path);
};

/// A descriptor that stays open inside someone else's process. Forked children close it, so that they keep
/// neither its lock nor a pipe alive. Some programs close all descriptors, and the number then goes to a file
/// of theirs, which must be neither written nor closed.
class HeldFile {
 public:
  explicit HeldFile(Descriptor file);
  HeldFile(const HeldFile&) = delete;
  HeldFile& operator=(const HeldFile&) = delete;
  ~HeldFile();

  /// -1, with `errno` set, if the descriptor is no longer this file's.
  int get() const;
  const FileId& id() const { return id_; }

  /// Safe in a child of a threaded process.
  static void close_all_after_fork();

 private:
  int fd_;
  FileId id_;
};

}  // namespace cuprofile
