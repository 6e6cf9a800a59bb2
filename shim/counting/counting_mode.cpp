#include "shim/counting/counting_mode.hpp"

#include "common/support/text.hpp"

namespace cuprofile {

void CountingMode::count(CounterSession& meter) {
  if (meter_ == &meter) return;
  if (CounterSession* other = meter_) other->switch_off();
  meter_ = &meter;
  ++switches_;
  tracer_.record_serially();
  meter.switch_on();
}

void CountingMode::trace() {
  constexpr int attempts = 3;
  for (int attempt = 1; meter_ != nullptr; ++attempt) {
    try {
      meter_.load()->switch_off();
      tracer_.record_concurrently();
      meter_ = nullptr;
    } catch (const GpuError& error) {
      if (attempt < attempts) continue;
      tracer_.stop();
      meter_ = nullptr;
      lost_ = true;
      messages_.say(
          concat("the log ends here, as CUPTI cannot go back from counting to timing: ", error.what()));
    }
  }
}

}  // namespace cuprofile
