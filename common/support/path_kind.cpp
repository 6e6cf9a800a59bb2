#include "common/support/path_kind.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/support/file.hpp"
#include "common/support/text.hpp"

namespace cuprofile {

std::optional<int> inherited_descriptor(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view directory : {"/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(directory)) return parse_number<int>(path.substr(directory.size()));
  }
  return std::nullopt;
}

bool names_stream(const std::string& path) {
  if (inherited_descriptor(path)) return true;
  struct stat status {};
  const bool wary = link_flag_for(path) != 0;
  if ((wary ? lstat(path.c_str(), &status) : stat(path.c_str(), &status)) != 0) return false;
  return (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)) && (!wary || status.st_uid == geteuid());
}

int link_flag_for(const std::string& path) {
  struct stat directory {};
  if (stat(directory_of(path).c_str(), &directory) != 0) return O_NOFOLLOW;
  const bool foreign = directory.st_uid != geteuid() && directory.st_uid != 0;
  return foreign || (directory.st_mode & (S_IWGRP | S_IWOTH)) != 0 ? O_NOFOLLOW : 0;
}

}  // namespace cuprofile
