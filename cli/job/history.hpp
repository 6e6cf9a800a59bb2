#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "cli/job/coverage.hpp"
#include "cli/reader/damage.hpp"
#include "cli/reader/log_file.hpp"

namespace cuprofile::cli {

/// The logs of one process's contexts.
using ProcessLogs = std::vector<const LogFile*>;

/// How many records never became rows or sums. The notes do not say from which time they were.
std::uint64_t lost_rows(const LogFile& log);
inline constexpr std::string_view why_lost_rows = "some records were lost";

/// When one process was traced and paused, by its table of coverage, or by the table of windows that earlier
/// releases wrote. This is all that knows why a stretch of time is missing.
class History {
 public:
  /// Times count from `origin_ns`.
  History(const ProcessLogs& logs, std::uint64_t origin_ns, Warnings& warnings);

  /// Of the rows, apart from the end that one of the logs may lack.
  Coverage of_rows() const { return with_holes(true, true); }

  /// Of the rows of one log, or of a table beside it.
  Coverage of_rows(const LogFile& log) const;
  /// With `in_windows`, only those of its lines are wanted that lie in the windows.
  Coverage of_table(const LogFile& log, const SideTable& table, bool in_windows = false) const;

  bool counts_launches = false;

  /// The shim looks at the host ten times a second, so the next three may be off by this much.
  static constexpr double host_error_ns = 1e8;
  /// A shorter silence may be missing from `quiet`.
  static constexpr std::uint64_t surely_quiet_ns = 200'000'000;

  /// Under `tracesample`, when the last work ended, as far as the host can tell.
  std::optional<std::int64_t> work_end_ns;
  std::vector<Interval> quiet;  ///< No thread launched, copied or waited for a GPU.
  std::vector<Interval> waits;  ///< A thread stayed in one such call.

  std::vector<Interval> saves;  ///< A thread waited for its rows to be saved.

 private:
  void read_events(const LogFile& log, Warnings& warnings);
  void read_closed_windows(const LogFile& log, Warnings& warnings);
  void add_window(Interval during, bool is_sample);
  void end_windows(std::int64_t known_until_ns, bool has_ended);
  Coverage with_holes(bool in_pauses, bool between_windows) const;
  std::int64_t from_origin(std::uint64_t unix_ns) const {
    return static_cast<std::int64_t>(unix_ns - origin_ns_);
  }

  std::uint64_t origin_ns_;
  Coverage windows_;
  std::size_t samples_ = 0;
  std::optional<std::int64_t> last_close_ns_;
  std::vector<Interval> pauses_;
  bool ended_early_ = false;
};

/// The launches of one kernel on one GPU during some time.
struct LaunchCount {
  enum class Of : std::uint8_t { kernel, graphs, copies };

  Interval during;
  unsigned device = 0;
  Of of = Of::kernel;
  std::string_view method;  ///< Of a kernel, as logged.
  std::uint64_t untraced = 0;
  std::uint64_t traced = 0;
};

/// In the order of time.
void for_each_launch_count(const ProcessLogs& logs, std::uint64_t origin_ns,
                           const std::function<void(const LaunchCount&)>& take);

}  // namespace cuprofile::cli
