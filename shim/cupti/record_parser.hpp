#pragma once

#include <array>
#include <map>
#include <vector>

#include "common/nvidia/library.hpp"
#include "shim/cupti/activity_consumer.hpp"
#include "shim/cupti/devices.hpp"
#include "shim/cupti/events.hpp"

namespace cuprofile {

/// Turns CUPTI's activity records into plain ones. The structs are those of CUDA 12.0, which later ones
/// extend.
class RecordParser {
 public:
  explicit RecordParser(const Devices& devices) : devices_(devices) {}

  /// Before the first record.
  void add_consumer(ActivityConsumer& consumer);

  /// Whether CUPTI has filled in the record's times.
  bool is_complete(const CUpti_Activity& activity) const;

  void parse(const CUpti_Activity& activity);

  /// Passes on what was parsed since the last call. `by_force` if unfinished records were taken too.
  void deliver(RecordListener& listener, bool by_force);

 private:
  /// Device, threads, registers, static and dynamic shared memory, cache preference, carveout.
  using OccupancyKey = std::array<std::uint32_t, 7>;

  void parse_kernel(const CUpti_ActivityKernel9& kernel);
  std::optional<std::uint16_t> occupancy_of(const CUpti_ActivityKernel9& kernel, const KernelShape& shape);

  const Devices& devices_;
  std::vector<Record> records_;
  std::map<CUpti_ActivityKind, ActivityConsumer*> consumers_;
  OccupancyKey last_key_{};
  std::optional<std::uint16_t> last_occupancy_;
};

}  // namespace cuprofile
