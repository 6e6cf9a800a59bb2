#include "shim/output/earlier_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <vector>

#include "common/format/escape.hpp"
#include "common/support/clock.hpp"
#include "common/support/file.hpp"
#include "common/support/path_kind.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

/// A live writer renews its notes every minute.
constexpr Duration longest_silence = 3min;

bool is_alive_here(const Owner& owner) {
  const std::optional<ProcessInfo> process = inspect_process(static_cast<pid_t>(owner.pid));
  return process && !process->zombie && process->started == owner.pid_started;
}

void copy_file(const std::string& from, const std::string& to) {
  const Descriptor source = open_file(from, O_RDONLY | link_flag_for(from));
  if (!source) throw FileError("read", from);
  unlink(to.c_str());
  const Descriptor target = open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  if (!target) throw FileError("create", to);
  std::vector<char> chunk(std::size_t{1} << 20);
  while (const ssize_t count = read(source.get(), chunk.data(), chunk.size())) {
    const auto size = static_cast<std::size_t>(count);
    if (count > 0 && write_fully(target.get(), {chunk.data(), size}) == size) continue;
    const int error = errno;
    unlink(to.c_str());
    errno = error;
    throw FileError("write", to);
  }
}

}  // namespace

Verdict judge_earlier_log(const std::string& path, bool is_empty, const Owner& self, std::uint64_t now_ns) {
  const std::optional<std::string> notes = read_small_file(notes_path(path), std::size_t{8} << 20);
  if (!notes && (errno == ENOENT || errno == ENAMETOOLONG)) return {};
  const std::optional<EarlierOwner> earlier = read_earlier_owner(notes.value_or(""));
  if (!earlier) {
    if (is_empty) return {};
    return {concat("has notes that cannot be read (remove ", notes_path(path), " to free the name)")};
  }

  const Owner& owner = earlier->quoted;
  const bool same_host = owner.host == yaml_quote(self.host);
  if (same_host && is_alive_here(owner)) return {concat("belongs to the running process ", owner.pid)};
  if (owner.run_id == yaml_quote(self.run_id)) {
    if (is_empty && earlier->ended_in_order) return {};
    return {"was written by another process of this run"};
  }
  if (earlier->ended_in_order) return {};

  const bool requeued = owner.job == yaml_quote(self.job) && owner.restart < self.restart;
  if (!same_host && !requeued && now_ns < earlier->updated_ns + to_ns(longest_silence)) {
    return {concat("may still be written by process ", owner.pid, " on ", owner.host)};
  }
  return {.ended_early = !is_empty};
}

void keep_as_previous(const std::string& path) {
  const std::string previous = path + ".prev";
  copy_file(path, previous);
  for (const std::string_view suffix : suffixes_beside_a_log()) {
    const std::string kept = concat(previous, suffix);
    if (rename(concat(path, suffix).c_str(), kept.c_str()) != 0) unlink(kept.c_str());
  }
}

}  // namespace cuprofile
