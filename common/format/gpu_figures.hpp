#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

// What a line of the GPU's table holds. docs/log-format.md explains the columns.
namespace cuprofile {

/// What the GPU's counters say of a stretch of time, in the order of the table's columns.
enum class Figure : std::uint8_t {
  dram_read,
  dram_write,
  dram,
  cycles,
  active,
  issue,
  warps,
  tensor,
  fp64,
  l2,
  l1,
  pcie_read,
  pcie_write,
  nvlink_read,
  nvlink_write,
};

inline constexpr auto figure_columns = std::to_array<std::string_view>(
    {"dram_read_bytes", "dram_write_bytes", "dram_percent", "cycles", "active_percent", "issue_percent",
     "warps_percent", "tensor_percent", "fp64_percent", "l2_percent", "l1_percent", "pcie_read_bytes",
     "pcie_write_bytes", "nvlink_read_bytes", "nvlink_write_bytes"});

inline constexpr std::size_t figure_count = figure_columns.size();

constexpr std::size_t index_of(Figure figure) { return static_cast<std::size_t>(figure); }

/// A share of the peak. The other figures are totals.
constexpr bool is_percent(std::size_t figure) { return figure_columns[figure].ends_with("_percent"); }

using Figures = std::array<std::optional<double>, figure_count>;

struct GpuSample {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  Figures figures;

  std::uint64_t duration_ns() const { return end_ns - start_ns; }
};

/// The values of the column `source`.
namespace line_source {
inline constexpr std::string_view sample = "pm";
inline constexpr std::string_view merged = "merged";
inline constexpr std::string_view gap = "gap";
inline constexpr std::string_view nvml = "nvml";
}  // namespace line_source

/// Bits of the column `throttle`, which are NVML's.
namespace throttle {
inline constexpr std::uint64_t power_cap = 0x4;
inline constexpr std::uint64_t hardware = 0x8 | 0x80;
inline constexpr std::uint64_t heat = 0x20 | 0x40;
}  // namespace throttle

}  // namespace cuprofile
