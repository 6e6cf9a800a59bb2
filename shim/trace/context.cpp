#include "shim/trace/context.hpp"

#include <algorithm>

namespace cuprofile {

Context& Contexts::add(std::uint32_t id, ContextHandle handle, DeviceInfo device, bool is_primary) {
  const std::lock_guard lock(mutex_);
  Context& context = add_locked(id, handle, std::move(device));
  context.is_primary = is_primary;
  return context;
}

Context* Contexts::find(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  return find_locked(id);
}

Context* Contexts::find_live(ContextHandle handle) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(contexts_.rbegin(), contexts_.rend(), [handle](const Context& context) {
    return context.handle == handle && !context.destroyed;
  });
  return found != contexts_.rend() ? &*found : nullptr;
}

Context* Contexts::find_live_primary(unsigned device) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(contexts_.rbegin(), contexts_.rend(), [device](const Context& context) {
    return context.is_primary && context.device.index == device && !context.destroyed;
  });
  return found != contexts_.rend() ? &*found : nullptr;
}

Context& Contexts::of(const Record& record) {
  const std::lock_guard lock(mutex_);
  if (Context* context = find_locked(record.context_id)) return *context;
  DeviceInfo device{record.device, "unknown", ""};
  for (const Context& other : contexts_) {
    if (other.device.index == device.index) device = other.device;
  }
  return add_locked(record.context_id, nullptr, device);
}

std::vector<Context*> Contexts::from(std::size_t first) {
  const std::lock_guard lock(mutex_);
  std::vector<Context*> found;
  for (std::size_t i = first; i < contexts_.size(); ++i) found.push_back(&contexts_[i]);
  return found;
}

Context& Contexts::add_locked(std::uint32_t id, ContextHandle handle, DeviceInfo device) {
  Context& context = contexts_.emplace_back();
  context.id = id;
  context.number = static_cast<unsigned>(contexts_.size() - 1);
  context.handle = handle;
  context.profiled = admits(devices_, device.index);
  context.device = std::move(device);
  return context;
}

Context* Contexts::find_locked(std::uint32_t id) {
  for (auto context = contexts_.rbegin(); context != contexts_.rend(); ++context) {
    if (context->id == id) return &*context;
  }
  return nullptr;
}

}  // namespace cuprofile
