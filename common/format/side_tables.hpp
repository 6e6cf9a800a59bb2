#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The files beside a log. The shim writes, keeps and removes them, and the command finds and reads them, from
// this list alone. docs/log-format.md explains the columns.
namespace cuprofile {

inline constexpr std::string_view notes_suffix = ".yaml";

/// CSV without quoting, under one header line. Text cells go through `escape_cell`.
struct SideTable {
  enum class Scope : std::uint8_t {
    log,      ///< Each log has its own.
    process,  ///< It lies beside the process's first log.
  };

  std::string_view suffix;   ///< Added to the log's name.
  std::string_view columns;  ///< The header line, up to any columns of counters.
  Scope scope;
  std::string_view lost_key;  ///< The key of the notes that counts its lost lines; empty if it loses none.
  std::string_view lines;     ///< What its lines are, for messages.
};

inline constexpr SideTable source_lines_table{".lines.csv", "method,file,line,function,address",
                                              SideTable::Scope::log, "", "source lines"};
inline constexpr SideTable api_calls_table{".api.csv", "start,duration,thread,name",
                                           SideTable::Scope::process, "lost_api_calls", "API calls"};
inline constexpr SideTable nvtx_ranges_table{
    ".nvtx.csv", "start,duration,thread,depth,rows,gputime,slowedrows,slowedgputime,name",
    SideTable::Scope::process, "lost_nvtx_ranges", "NVTX ranges"};
inline constexpr SideTable windows_table{".windows.csv", "start,duration", SideTable::Scope::process,
                                         "lost_windows", "trace windows"};
inline constexpr SideTable mpi_calls_table{".mpi.csv", "start,duration,thread,name",
                                           SideTable::Scope::process, "lost_mpi_calls", "MPI calls"};
inline constexpr SideTable allocations_table{".memory.csv", "start,device,context,event,kind,address,bytes",
                                             SideTable::Scope::process, "lost_allocations", "allocations"};
inline constexpr SideTable managed_memory_table{
    ".managed.csv", "start,duration,device,event,cause,address,bytes,faults", SideTable::Scope::process,
    "lost_managed_events", "faults and migrations"};
inline constexpr SideTable gpu_metrics_table{
    ".gpu.csv",
    "gpu,source,start,duration,multiprocessors,dram_read_bytes,dram_write_bytes,dram_percent,cycles,"
    "active_percent,issue_percent,warps_percent,tensor_percent,fp64_percent,l2_percent,l1_percent,"
    "pcie_read_bytes,pcie_write_bytes,nvlink_read_bytes,nvlink_write_bytes,power_mw,energy_mj,sm_mhz,"
    "memory_mhz,throttle,processes",
    SideTable::Scope::process, "lost_gpu_samples", "GPU samples"};
inline constexpr SideTable stalls_table{".stalls.csv", "function,file,line,reason,samples",
                                        SideTable::Scope::log, "", "stalls"};
inline constexpr SideTable sums_table{".sums.csv",
                                      "kind,slowed,sampled,gputime,start,duration,method,grid,block,calls,"
                                      "min,max,bytes,occupancy,occupancy/launches",
                                      SideTable::Scope::log, "", "sums"};
/// In that table each counter's total has a second column, for the launches that it is over.
inline constexpr std::string_view launches_suffix = "/launches";

inline constexpr std::array side_tables{
    &sums_table,      &source_lines_table, &api_calls_table,      &nvtx_ranges_table, &windows_table,
    &mpi_calls_table, &allocations_table,  &managed_memory_table, &gpu_metrics_table, &stalls_table,
};

/// Those of the notes and of every side table.
inline std::vector<std::string_view> suffixes_beside_a_log() {
  std::vector<std::string_view> suffixes{notes_suffix};
  for (const SideTable* table : side_tables) suffixes.push_back(table->suffix);
  return suffixes;
}

}  // namespace cuprofile
