#include "shim/cupti/context_event.hpp"

#include "common/nvidia/library.hpp"

namespace cuprofile {

bool ContextEvent::can_poll() { return static_cast<bool>(loaded_driver().record_context_event); }

void ContextEvent::place() {
  const Driver& driver = loaded_driver();
  if (!can_poll()) return driver.synchronize();
  if (event_ == nullptr) driver.create_event(&event_, CU_EVENT_DISABLE_TIMING);
  driver.record_context_event(context_, event_);
  open_ = true;
}

bool ContextEvent::passed() {
  if (!open_) return true;
  const CUresult result = loaded_driver().query_event.attempt(event_);
  if (result == CUDA_ERROR_NOT_READY) return false;
  open_ = false;
  loaded_driver().query_event.check(result);
  return true;
}

}  // namespace cuprofile
