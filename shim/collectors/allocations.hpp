#pragma once

#include "shim/collectors/arrivals.hpp"
#include "shim/cupti/activity_consumer.hpp"
#include "shim/output/collector.hpp"

namespace cuprofile {

/// `memorytrace`: a line for each allocation and each release, also while profiling is stopped, as the memory
/// in use follows only from all of them.
class Allocations : public Collector, private ActivityConsumer {
 public:
  const SideTable* table() const override { return &allocations_table; }
  ActivityConsumer* consumer() override { return this; }
  void context_ending(const Context& context) override;
  void poll(const Pass& pass, SideFile* file) override;

 private:
  struct Event {
    std::uint64_t time_ns;
    std::uint32_t device;
    std::uint32_t context;
    const char* name;
    const char* kind = "";
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
  };

  std::span<const CUpti_ActivityKind> kinds() const override;
  bool outlasts_windows() const override { return true; }
  bool is_complete(const CUpti_Activity& activity) const override;
  void consume(const CUpti_Activity& activity) override;

  Arrivals<Event> arrivals_;
};

}  // namespace cuprofile
