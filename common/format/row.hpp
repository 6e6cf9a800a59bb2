#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

namespace cuprofile {

/// Absent, a count, or a rate such as a percentage.
using CounterValue = std::variant<std::monostate, std::uint64_t, double>;

struct KernelShape {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t dynamic_shared = 0;
  std::uint32_t static_shared = 0;
  std::uint16_t registers = 0;
  std::uint8_t cache_executed = 0;
  std::uint8_t cache_requested = 0;
  std::optional<std::uint16_t> occupancy_permille;
};

enum class Direction : std::uint8_t { host_to_device = 1, device_to_host = 2, device_to_device = 3 };
enum class HostMemory : std::uint8_t { pageable = 0, page_locked = 1, none = 2 };

struct Transfer {
  std::uint64_t bytes = 0;
  std::optional<Direction> direction;
  std::optional<HostMemory> host_memory;
};

/// One line of a log. It borrows `method` and `counters`.
struct Row {
  std::string_view method;  ///< Already escaped.
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint32_t stream = 0;
  std::optional<std::uint64_t> timestamp_ns;
  std::optional<std::uint64_t> cputime_ns;
  std::optional<KernelShape> kernel;
  std::optional<Transfer> transfer;
  std::span<const CounterValue> counters;  ///< Empty, or one for each counter of the layout.
};

}  // namespace cuprofile
