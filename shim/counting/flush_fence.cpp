#include "shim/counting/flush_fence.hpp"

#include "shim/support/wait.hpp"

namespace cuprofile {
namespace {

constexpr Duration patience_with_flush = 2s;
/// New calls are held up meanwhile.
constexpr Duration patience_with_calls = 1ms;

}  // namespace

FlushFence::CallPass FlushFence::begin_call() {
  for (bool patient = true;;) {
    ++calls_;
    if (!flushing_ || !patient) return CallPass(this);
    --calls_;
    patient = wait_for([this] { return !flushing_; }, patience_with_flush);
  }
}

FlushFence::FlushPass FlushFence::begin_flush() {
  flushing_ = true;
  FlushPass pass(this);
  return wait_for([this] { return calls_ == 0; }, patience_with_calls) ? std::move(pass) : nullptr;
}

}  // namespace cuprofile
