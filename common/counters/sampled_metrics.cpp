#include "common/counters/sampled_metrics.hpp"

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

using enum Figure;

constexpr std::array<std::string_view, figure_count> usual_metrics{"dram__bytes_read",
                                                                   "dram__bytes_write",
                                                                   "dram__throughput",
                                                                   "sm__cycles_elapsed",
                                                                   "sm__cycles_active",
                                                                   "sm__inst_executed_realtime",
                                                                   "sm__warps_active_realtime",
                                                                   "sm__pipe_tensor_cycles_active_realtime",
                                                                   "sm__pipe_fp64_cycles_active",
                                                                   "lts__t_sector_throughput",
                                                                   "l1tex__data_pipe_lsu_wavefronts",
                                                                   "pcie__read_bytes",
                                                                   "pcie__write_bytes",
                                                                   "nvlrx__bytes",
                                                                   "nvltx__bytes"};

constexpr std::string_view known_chips =
    "TU102 TU104 TU106 TU116 TU117 GA100 GA102 GA103 GA104 GA106 GA107 GA10B AD102 AD103 AD104 AD106 AD107 "
    "GH100 GB100 GB102 GB110 GB10B GB202 GB203 GB205 GB206 GB207 GB20B";
constexpr std::string_view chips_without_timer = "TU GA100";
constexpr std::string_view tegras = "GA10B GB10B GB20B";
constexpr std::string_view chips_without_nvlink = "TU106 TU11 GA103 GA104 GA106 GA107 GA10B AD GB10B GB2";

/// Where chips depart from the usual metric. A later line wins.
struct Departure {
  std::string_view chips;  ///< The beginnings of their names.
  Figure figure;
  std::string_view metric;  ///< Empty if the chip lacks it, or the pass has no room for it.
};

constexpr Departure departures[] = {
    {"TU", dram, "dramc__throughput"},
    {"TU", l2, "TriageA.lts__t_sector_throughput"},
    {"TU10", tensor, ""},
    {"TU11", tensor, "sm__pipe_tensor_cycles_active"},
    {"TU", l1, ""},
    {"GA1 AD GB", fp64, ""},
    {"GA100", fp64, "sm__pipe_fp64_cycles_active"},
    {"GA100", l2, "lts__t_sectors"},
    {"GH100 GB100 GB102", fp64, "TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime"},
    {"GH100", l2, "LTS.TriageCompute.lts__t_sector_throughput"},
    {"GB1", pcie_read, "PCI.TriageCompute.pcie__read_bytes"},
    {"GB1", pcie_write, "PCI.TriageCompute.pcie__write_bytes"},
    {"GB2", dram_read, "dram__bytes_op_read"},
    {"GB2", dram_write, "dram__bytes_op_write"},
    {"GB2", tensor, "sm__pipe_tensor_cycles_active"},
    {"GB2", l2, "lts__t_sectors_realtime"},
    {chips_without_nvlink, nvlink_read, ""},
    {chips_without_nvlink, nvlink_write, ""},
    {tegras, dram_read, ""},
    {tegras, dram_write, ""},
    {tegras, dram, ""},
    {tegras, pcie_read, ""},
    {tegras, pcie_write, ""},
};

bool is_one_of(std::string_view chip, std::string_view beginnings) {
  return std::ranges::any_of(split(beginnings, " "),
                             [chip](std::string_view beginning) { return chip.starts_with(beginning); });
}

std::string_view suffix_of(std::size_t figure) {
  if (is_percent(figure)) return ".avg.pct_of_peak_sustained_elapsed";
  return figure == index_of(cycles) ? ".avg" : ".sum";
}

}  // namespace

SampledMetrics sampled_metrics(std::string_view chip) {
  SampledMetrics set{.has_timer = !is_one_of(chip, chips_without_timer)};
  if (!is_one_of(chip, known_chips)) return set;
  auto metrics = usual_metrics;
  for (const Departure& departure : departures) {
    if (is_one_of(chip, departure.chips)) metrics[index_of(departure.figure)] = departure.metric;
  }
  for (std::size_t figure = 0; figure < figure_count; ++figure) {
    if (metrics[figure].empty()) continue;
    set.names.push_back(concat(metrics[figure], suffix_of(figure)));
    set.figures.push_back(figure);
  }
  return set;
}

}  // namespace cuprofile
