#pragma once

#include <memory>
#include <string>

#include "shim/capture/nvtx_ranges.hpp"
#include "shim/capture/run.hpp"
#include "shim/cupti/events.hpp"
#include "shim/log/line_sink.hpp"

namespace cuprofile {

/// A file of the process's own, beside its first log. Lines wait until there is one.
class HostFile {
 public:
  HostFile(const char* suffix, std::string header) : suffix_(suffix), header_(std::move(header)) {}

  /// `log` is empty where the log is no file; the lines then have nowhere to go.
  void open_beside(const std::string& log, const Run& run);
  bool is_open() const { return sink_ != nullptr; }

  void append(std::string line);
  void flush();
  std::uint64_t lost() const { return lost_early_ + (sink_ ? sink_->lost().total() : 0); }

 private:
  const char* suffix_;
  std::string header_;
  std::unique_ptr<LineSink> sink_;
  std::vector<std::string> early_;
  std::uint64_t lost_early_ = 0;
};

inline constexpr const char* api_header = "start,duration,thread,name\n";
inline constexpr const char* nvtx_header =
    "start,duration,thread,depth,rows,gputime,slowedrows,slowedgputime,name\n";

std::string format_line(const ApiRecord& call);
std::string format_line(const RangeTotals& range);

}  // namespace cuprofile
