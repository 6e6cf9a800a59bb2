#pragma once

#include <mutex>
#include <vector>

#include "shim/cupti/activity_consumer.hpp"
#include "shim/output/collector.hpp"

namespace cuprofile {

struct Cupti;

/// `apitrace`: a line for each call of the runtime and the driver API.
class ApiCalls : public Collector, private ActivityConsumer {
 public:
  explicit ApiCalls(const Cupti& cupti) : cupti_(cupti) {}

  const SideTable* table() const override { return &api_calls_table; }
  ActivityConsumer* consumer() override { return this; }
  void poll(const Pass& pass, SideFile* file) override;

 private:
  struct ApiCall {
    const char* name;
    std::uint64_t start_ns;
    std::uint64_t end_ns;
    std::uint32_t thread;
    std::uint32_t correlation;
  };

  std::span<const CUpti_ActivityKind> kinds() const override;
  bool is_complete(const CUpti_Activity& activity) const override;
  void consume(const CUpti_Activity& activity) override;

  const Cupti& cupti_;
  std::mutex mutex_;
  std::vector<ApiCall> arrived_;
  std::uint64_t dropped_ = 0;

  std::vector<ApiCall> taken_;
};

}  // namespace cuprofile
