#include "shim/output/own_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "common/format/side_tables.hpp"
#include "common/support/text.hpp"
#include "shim/output/gzip_member.hpp"

namespace cuprofile {
namespace {

/// More than a log's header with all the warnings that it can have.
constexpr std::size_t longest_log_header = std::size_t{128} << 10;
constexpr std::size_t longest_table_header = 4096;

/// The old driver's logs have a clock's reading in their last `#` line, and an export has a mark of its own.
bool begins_as_own_log(std::string_view text) {
  bool has_own_clock_line = false;
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with("# CUPROFILE_EXPORT")) return false;
    if (!line.starts_with("# ") && !line.starts_with("NV_Warning: ")) break;
    has_own_clock_line = has_own_clock_line || line == "# TIMESTAMPFACTOR 0000000000000000";
  }
  return has_own_clock_line;
}

bool begins_as_notes(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, "\n");
  return lines.size() >= 2 && lines[0].starts_with("format: ") && lines[1].starts_with("run_id: \"");
}

/// Counters follow the declared columns, and an earlier release may have had fewer of those.
bool begins_as_table(std::string_view text, const SideTable& table) {
  if (text.starts_with(table.columns)) return true;
  const std::vector<std::string_view> declared = split(table.columns, ",");
  const std::vector<std::string_view> found = split(text.substr(0, text.find('\n')), ",");
  return 2 * found.size() > declared.size() &&
         std::ranges::all_of(found, [&](std::string_view column) { return is_among(column, declared); });
}

}  // namespace

bool is_foreign_log(const std::string& path) {
  const std::optional<std::string> bytes = read_small_file(path, longest_log_header);
  if (!bytes) return errno != ENOENT;
  return !bytes->empty() && !begins_as_own_log(*bytes) &&
         !begins_as_own_log(unpack_start(*bytes, longest_log_header));
}

Content content_beside(const std::string& log, std::string_view suffix) {
  const std::string path = concat(log, suffix);
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return Content::own_or_none;
  if (!S_ISREG(status.st_mode)) return Content::foreign;
  if (status.st_size == 0) return Content::own_or_none;
  const std::optional<std::string> text = read_small_file(path, longest_table_header);
  if (!text) return errno == ENOENT ? Content::own_or_none : Content::unreadable;
  const auto is_its_table = [&](const SideTable* table) {
    return table->suffix == suffix && begins_as_table(*text, *table);
  };
  const bool is_own =
      suffix == notes_suffix ? begins_as_notes(*text) : std::ranges::any_of(side_tables, is_its_table);
  return is_own ? Content::own_or_none : Content::foreign;
}

std::optional<std::string> foreign_file_beside(const std::string& log) {
  for (const std::string_view suffix : suffixes_beside_a_log()) {
    if (is_foreign_beside(log, suffix)) return concat(log, suffix);
  }
  return std::nullopt;
}

Descriptor create_as_private_as(const std::string& path, const std::string& model) {
  constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_APPEND;
  struct stat wanted {};
  if (stat(model.c_str(), &wanted) != 0 || !S_ISREG(wanted.st_mode)) return open_file(path, flags);

  const mode_t mode = (wanted.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
  Descriptor file = open_file(path, flags, mode);
  struct stat made {};
  const bool group_has_more = ((mode >> 3) & ~mode & S_IRWXO) != 0;
  if (file && group_has_more && fstat(file.get(), &made) == 0 && made.st_gid != wanted.st_gid &&
      fchown(file.get(), made.st_uid, wanted.st_gid) != 0)
    fchmod(file.get(), made.st_mode & ACCESSPERMS & ~mode_t{S_IRWXG});
  return file;
}

void replace_beside(const std::string& log, std::string_view suffix, std::string_view text) {
  const std::string path = concat(log, suffix);
  if (const Content content = content_beside(log, suffix); content != Content::own_or_none) {
    if (content == Content::foreign) errno = EEXIST;
    throw FileError("write", path);
  }
  const std::string draft = concat(path, ".tmp", getpid());
  unlink(draft.c_str());
  Descriptor file = create_as_private_as(draft, log);
  const bool created = static_cast<bool>(file);
  // NFS reports a full disk only at `close`.
  if (created && write_fully(file.get(), text) == text.size() && close(file.release()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0)
    return;
  const int error = errno;
  if (created) unlink(draft.c_str());
  errno = error;
  throw FileError("write", path);
}

}  // namespace cuprofile
