#include "cli/features/gpu_metrics/gpu_table.hpp"

#include "cli/reader/side_table.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

std::optional<double> amount(const SideRow& row, std::string_view column) {
  const std::string_view cell = row.cell(column);
  if (cell.empty()) return std::nullopt;
  constexpr double limit = 1e18;
  const std::optional<double> value = parse_number<double>(cell);
  // Asking for a whole number has the line skipped as damaged.
  return value && *value >= 0 && *value < limit ? *value : static_cast<double>(row.number(column));
}

std::uint64_t count(const SideRow& row, std::string_view column) {
  return !row.has(column) || row.cell(column).empty() ? 0 : row.number(column);
}

}  // namespace

void read_gpu_table(const LogFile& log, Warnings& warnings, const std::function<void(const GpuLine&)>& take) {
  read_side_table(log, gpu_metrics_table, warnings, [&](const SideRow& row) {
    const std::uint64_t start = row.number("start");
    GpuLine line{row.cell("gpu"),
                 row.cell("source"),
                 {start, start + row.number("duration")},
                 count(row, "multiprocessors")};
    for (std::size_t figure = 0; figure < figure_count; ++figure)
      line.sample.figures[figure] = amount(row, figure_columns[figure]);
    if (line.source == line_source::nvml) {
      line.power_mw = amount(row, "power_mw");
      line.energy_mj = amount(row, "energy_mj");
      line.sm_mhz = amount(row, "sm_mhz");
      line.throttle = count(row, "throttle");
      line.processes = count(row, "processes");
      line.power_limit_mw = count(row, "power_limit_mw");
      line.default_power_limit_mw = count(row, "default_power_limit_mw");
    }
    if (line.sample.duration_ns() > 0) take(line);
  });
}

}  // namespace cuprofile::cli
