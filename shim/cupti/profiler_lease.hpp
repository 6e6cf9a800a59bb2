#pragma once

namespace cuprofile {

struct Cupti;

/// Keeps CUPTI's profiler initialized, as counting and sampling need it. While it is, every launch in the
/// process takes one lock inside CUPTI, which slows four launching threads threefold; so it is deinitialized
/// with the last lease.
/// Not with CUPTI 12, where that would end the tracing too.
class ProfilerLease {
 public:
  /// Throws `GpuError`.
  explicit ProfilerLease(const Cupti& cupti);
  ProfilerLease(const ProfilerLease&) = delete;
  ProfilerLease& operator=(const ProfilerLease&) = delete;
  ~ProfilerLease();

 private:
  const Cupti& cupti_;
};

}  // namespace cuprofile
