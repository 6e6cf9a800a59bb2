#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shim/output/line_sink.hpp"
#include "shim/output/run.hpp"

namespace cuprofile {

/// A side table of the process, beside its first log. Lines wait until there is one.
class SideFile {
 public:
  explicit SideFile(const SideTable& table)
      : suffix_(table.suffix), header_(std::string(table.columns) + "\n") {}

  /// `log` is empty where the log is no file; the lines then have nowhere to go.
  void open_beside(const std::string& log, const Run& run);
  bool is_open() const { return sink_ != nullptr; }

  void append(std::string line);
  void count_lost(std::uint64_t lines) { lost_ += lines; }
  void flush(bool last);
  std::uint64_t lost() const { return lost_ + (sink_ ? sink_->lost().total() : 0); }

 private:
  std::string suffix_;
  std::string header_;
  std::unique_ptr<LineSink> sink_;
  std::vector<std::string> early_;
  std::uint64_t lost_ = 0;
};

}  // namespace cuprofile
