#include "cli/env/log_access.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "common/support/file.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {

std::optional<std::string> why_unwritable(const std::string& log) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::file_status status = fs::status(log, ignored);
  if (fs::is_directory(status)) return concat(log, " is a directory");
  if (fs::exists(status) && access(log.c_str(), W_OK) != 0) return concat(log, ": ", error_text(errno));
  if (fs::exists(status) && !fs::is_regular_file(status)) return std::nullopt;

  // The shim creates missing directories, so the nearest one that exists decides.
  fs::path directory = fs::absolute(log).parent_path();
  while (!fs::exists(directory, ignored) && directory.has_relative_path())
    directory = directory.parent_path();
  // Only a real write tells of a quota or a full disk.
  std::string trial = directory / ".cuprofile-XXXXXX";
  const Descriptor file(mkstemp(trial.data()));
  const bool written = file && write_fully(file.get(), "\n") == 1 && fsync(file.get()) == 0;
  const int error = errno;
  if (file) unlink(trial.c_str());
  if (written) return std::nullopt;
  return concat(directory.string(), ": ", error_text(error));
}

}  // namespace cuprofile::cli
