#pragma once

#include <deque>
#include <functional>
#include <string>

#include "shim/sampling/gpu_monitor.hpp"

namespace cuprofile {

/// Turns one GPU's readings into the lines of its table. A sample that no kernel can be fitted to is not
/// worth a line, so such samples are merged into a line a second.
class GpuLines {
 public:
  using Write = std::function<void(std::string)>;

  /// `in_windows` if only parts of the run are traced. Samples then wait for the rows that may lie in them.
  GpuLines(DeviceInfo device, bool in_windows) : device_(std::move(device)), in_windows_(in_windows) {}

  void add_row(std::uint64_t start_ns, std::uint64_t end_ns);

  /// Once the table `is_full`, no sample gets a line of its own.
  void add(const Readings& readings, const std::function<bool()>& is_full, bool last, const Write& write);

  std::uint64_t gaps() const { return gaps_; }

 private:
  struct Span {
    std::uint64_t start_ns;
    std::uint64_t end_ns;
  };

  bool holds_a_row(const GpuSample& sample);
  void place(const GpuSample& sample, bool merges, const Write& write);
  void end_merged(const Write& write);
  std::string cells(std::string_view source, const GpuSample& sample) const;

  DeviceInfo device_;
  bool in_windows_;
  std::deque<GpuSample> waiting_;
  std::deque<Span> traced_;  ///< Rows that lie close together are one.
  std::optional<GpuSample> merged_;
  std::uint64_t last_end_ns_ = 0;
  std::uint64_t gaps_ = 0;
};

}  // namespace cuprofile
