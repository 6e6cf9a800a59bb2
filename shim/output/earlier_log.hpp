#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/format/notes.hpp"

namespace cuprofile {

/// What may become of the log that lies under a new one's name.
struct Verdict {
  std::optional<std::string> leave_alone;  ///< Why it must not be touched.
  bool ended_early = false;                ///< It may be replaced once a copy is kept.
};

/// By its notes, if it has any. Locks cannot decide this: on Lustre and NFS they can be absent or local.
Verdict judge_earlier_log(const std::string& path, bool is_empty, const Owner& self, std::uint64_t now_ns);

/// Copies the log to `<log>.prev`, with its notes. Throws `FileError`.
void keep_as_previous(const std::string& path);

}  // namespace cuprofile
