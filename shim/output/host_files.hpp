#pragma once

#include <memory>
#include <string>

#include "shim/cupti/events.hpp"
#include "shim/output/line_sink.hpp"
#include "shim/output/run.hpp"
#include "shim/trace/nvtx_ranges.hpp"

namespace cuprofile {

/// A file of the process's own, beside its first log. Lines wait until there is one.
class HostFile {
 public:
  explicit HostFile(const SideTable& table)
      : suffix_(table.suffix), header_(std::string(table.columns) + "\n") {}

  /// `log` is empty where the log is no file; the lines then have nowhere to go.
  void open_beside(const std::string& log, const Run& run);
  bool is_open() const { return sink_ != nullptr; }

  void append(std::string line);
  void flush();
  std::uint64_t lost() const { return lost_early_ + (sink_ ? sink_->lost().total() : 0); }

 private:
  std::string suffix_;
  std::string header_;
  std::unique_ptr<LineSink> sink_;
  std::vector<std::string> early_;
  std::uint64_t lost_early_ = 0;
};

std::string format_line(const ApiRecord& call);
std::string format_line(const RangeTotals& range);

}  // namespace cuprofile
