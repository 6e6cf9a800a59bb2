#pragma once

#include <cupti_activity.h>

#include <span>

namespace cuprofile {

/// Takes activity records of kinds that give no row in the log. Called by one thread at a time.
class ActivityConsumer {
 public:
  virtual ~ActivityConsumer() = default;

  /// The tracer enables these.
  virtual std::span<const CUpti_ActivityKind> kinds() const = 0;
  /// Whether they stay on between the windows of `tracesample`.
  virtual bool outlasts_windows() const { return false; }
  /// It takes these too, but enables them itself, as the job must be profiled where they are refused.
  virtual std::span<const CUpti_ActivityKind> self_enabled_kinds() const { return {}; }
  /// Whether CUPTI has finished writing the record.
  virtual bool is_complete(const CUpti_Activity& activity) const = 0;
  /// It must not wait: CUPTI's buffers pile up meanwhile.
  virtual void consume(const CUpti_Activity& activity) = 0;
};

}  // namespace cuprofile
