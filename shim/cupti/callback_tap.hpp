#pragma once

#include <cupti_callbacks.h>

#include <span>

namespace cuprofile {

struct CallbackId {
  CUpti_CallbackDomain domain;
  CUpti_CallbackId id;

  bool operator==(const CallbackId&) const = default;
};

/// Gets some of CUPTI's callbacks as they are, on the application's threads. It is not for launches.
class CallbackTap {
 public:
  virtual ~CallbackTap() = default;

  virtual std::span<const CallbackId> tapped() const = 0;

  /// At both ends of a driver call, whatever its result.
  virtual void call_seen(const CUpti_CallbackData& /*call*/) {}

  /// After a driver call that has succeeded.
  virtual void call_returned(CUpti_CallbackId /*id*/, const CUpti_CallbackData& /*call*/) {}
  virtual void resource_changed(CUpti_CallbackId /*id*/, const CUpti_ResourceData& /*resource*/) {}
};

}  // namespace cuprofile
