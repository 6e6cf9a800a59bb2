#pragma once

#include <array>
#include <utility>
#include <vector>

#include "common/nvidia/library.hpp"
#include "shim/cupti/call_gate.hpp"
#include "shim/cupti/callback_tap.hpp"
#include "shim/cupti/devices.hpp"
#include "shim/cupti/events.hpp"
#include "shim/support/time_limits.hpp"

namespace cuprofile {

/// Turns CUPTI's callbacks into a listener's.
class Callbacks {
 public:
  Callbacks(const Cupti& cupti, Devices& devices, CallListener& listener)
      : cupti_(cupti), devices_(devices), listener_(listener) {}

  /// Throws `GpuError`, which names the other tool if there is one.
  void subscribe();
  void enable(bool for_counting, bool for_windows);
  /// Before `enable`.
  void add_tap(CallbackTap& tap);
  void unsubscribe();
  bool is_subscribed() const;

  struct HeldWork {
    CallGate::Closed memsets;
    CallGate::Closed others;
    bool is_safe = false;  ///< No memset is under way.
  };

  /// For a switch of activity kinds: while the result lives, new calls that give work wait.
  HeldWork hold_work(Duration wait_for_memsets);

  static void ignore_this_thread();
  static bool is_ignored_thread(std::uint32_t thread_id);
  static void ignore_all();

 private:
  static void CUPTIAPI dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data);
  void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& data);
  void tell_taps(CallbackId which, const void* data);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data);

  const Cupti& cupti_;
  Devices& devices_;
  CallListener& listener_;
  std::vector<std::pair<CallbackId, CallbackTap*>> taps_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::array<CallKind, 2048> kinds_{};  ///< By callback id. CUDA 13.0 has some 830.
  std::array<bool, 2048> shares_{};
  std::array<CallGate*, 2048> gates_{};
  CallGate memsets_{time_limits().barred_call};
  /// Only with windows. No crash is known for these calls, so they are held only briefly.
  CallGate other_work_{20ms};
};

}  // namespace cuprofile
