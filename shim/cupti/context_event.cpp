#include "shim/cupti/context_event.hpp"

#include <map>
#include <mutex>

#include "shim/cupti/callbacks.hpp"
#include "shim/cupti/current_context.hpp"
#include "shim/support/wait.hpp"
#include "shim/support/worker.hpp"

namespace cuprofile {
namespace {

Worker& synchronizing_thread(unsigned device) {
  static std::mutex mutex;
  static auto* const workers =
      new std::map<unsigned, Worker*>;  // Their threads run until the process is gone.
  const std::lock_guard lock(mutex);
  Worker*& worker = (*workers)[device];
  if (worker == nullptr) {
    auto made = std::make_unique<Worker>();
    try {
      made->start(
          "cuprofile-sync", 1h, [] {}, [](const char*) {});
    } catch (const std::runtime_error& error) {
      throw GpuError(error.what());
    }
    worker = made.release();
  }
  return *worker;
}

}  // namespace

void ContextEvent::record() {
  const Driver& driver = loaded_driver();
  if (driver.record_context_event) {
    if (event_ == nullptr) driver.create_event(&event_, CU_EVENT_DISABLE_TIMING);
    driver.record_context_event(context_, event_);
  } else {
    synchronize_in_background();
  }
  is_recorded_ = true;
}

bool ContextEvent::has_passed() {
  if (!is_recorded_) return true;
  const Driver& driver = loaded_driver();
  const CUresult result = background_result_ ? static_cast<CUresult>(background_result_->load())
                                             : driver.query_event.attempt(event_);
  if (result == CUDA_ERROR_NOT_READY) return false;
  is_recorded_ = false;
  background_result_ ? driver.synchronize.check(result) : driver.query_event.check(result);
  return true;
}

void ContextEvent::synchronize_in_background() {
  background_result_ = std::make_shared<std::atomic<int>>(CUDA_ERROR_NOT_READY);
  const auto has_begun = std::make_shared<std::atomic<bool>>(false);
  const auto synchronize = [context = context_, result = background_result_, has_begun] {
    Callbacks::ignore_this_thread();
    CUresult outcome = CUDA_ERROR_INVALID_CONTEXT;
    try {
      const CurrentContext current(context);
      *has_begun = true;
      outcome = loaded_driver().synchronize.attempt();
    } catch (const GpuError&) {
      *has_begun = true;
    }
    *result = outcome;
  };
  synchronizing_thread(device_).run(synchronize, Clock::now());
  // A synchronize that began later might wait for later work, or break a later capture.
  wait_for([&] { return has_begun->load(); }, 100ms);
}

}  // namespace cuprofile
