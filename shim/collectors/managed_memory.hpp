#pragma once

#include <map>

#include "common/settings/settings.hpp"
#include "shim/collectors/arrivals.hpp"
#include "shim/cupti/activity_consumer.hpp"
#include "shim/output/collector.hpp"
#include "shim/support/messages.hpp"

namespace cuprofile {

struct Cupti;

/// `memorytrace`: a line for each page fault and migration of managed memory.
class ManagedMemory : public Collector, private ActivityConsumer {
 public:
  ManagedMemory(const Cupti& cupti, const Settings& settings, Messages& messages)
      : cupti_(cupti), messages_(messages), paused_since_{{0, !settings.config.enable_on_start}} {}

  const SideTable* table() const override { return &managed_memory_table; }
  ActivityConsumer* consumer() override { return this; }
  void context_created(const Context& context) override;
  void pause(bool is_paused) override;
  void poll(const Pass& pass, SideFile* file) override;

 private:
  struct Event {
    std::uint64_t start_ns;
    std::uint64_t duration_ns;
    std::uint64_t address;
    std::uint64_t bytes = 0;
    std::uint64_t faults = 0;
    std::optional<std::uint32_t> device;
    const char* name = "";
    const char* cause = "";
  };

  std::span<const CUpti_ActivityKind> kinds() const override { return {}; }
  std::span<const CUpti_ActivityKind> self_enabled_kinds() const override;
  bool is_complete(const CUpti_Activity& activity) const override;
  void consume(const CUpti_Activity& activity) override;
  bool was_paused(std::uint64_t time_ns);

  const Cupti& cupti_;
  Messages& messages_;
  std::atomic<bool> was_enabled_{false};
  Arrivals<Event> arrivals_;
  std::mutex pauses_mutex_;
  std::map<std::uint64_t, bool> paused_since_;
};

}  // namespace cuprofile
