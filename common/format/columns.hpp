#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuprofile {

enum class Format : std::uint8_t { kvp, csv };

/// The log's columns, in the order in which they are written.
enum class Column : std::uint8_t {
  timestamp,
  gpustarttimestamp,
  gpuendtimestamp,
  method,
  gputime,
  cputime,
  gridsize_x,
  gridsize_y,
  gridsize_z,
  threadblocksize_x,
  threadblocksize_y,
  threadblocksize_z,
  dynsmemperblock,
  stasmemperblock,
  regperthread,
  occupancy,
  streamid,
  cacheconfigexecuted,
  cacheconfigrequested,
  counters,  ///< Stands for all counter columns.
  memtransfersize,
  memtransferdir,
  memtransferhostmemtype,
};

struct ColumnInfo {
  Column column;
  std::string_view name;      ///< On the column line.
  std::string_view key;       ///< In key=value rows; the parts of a size share one.
  std::string_view option;    ///< The config entry that asks for it; empty if it is always there.
  std::string_view old_name;  ///< What log version 1.5 or the Visual Profiler's export calls it.
};

/// The one description of the columns: both formats, the config parser and the reader follow it.
inline constexpr auto column_table = std::to_array<ColumnInfo>({
    {Column::timestamp, "timestamp", "timestamp", "timestamp", ""},
    {Column::gpustarttimestamp, "gpustarttimestamp", "gpustarttimestamp", "gpustarttimestamp", ""},
    {Column::gpuendtimestamp, "gpuendtimestamp", "gpuendtimestamp", "gpuendtimestamp", ""},
    {Column::method, "method", "method", "", ""},
    {Column::gputime, "gputime", "gputime", "", ""},
    {Column::cputime, "cputime", "cputime", "", ""},
    {Column::gridsize_x, "gridsizeX", "gridsize", "gridsize", ""},
    {Column::gridsize_y, "gridsizeY", "gridsize", "gridsize", ""},
    {Column::gridsize_z, "gridsizeZ", "gridsize", "gridsize3d", ""},
    {Column::threadblocksize_x, "threadblocksizeX", "threadblocksize", "threadblocksize", "blockSizeX"},
    {Column::threadblocksize_y, "threadblocksizeY", "threadblocksize", "threadblocksize", "blockSizeY"},
    {Column::threadblocksize_z, "threadblocksizeZ", "threadblocksize", "threadblocksize", "blockSizeZ"},
    {Column::dynsmemperblock, "dynsmemperblock", "dynsmemperblock", "dynsmemperblock", ""},
    {Column::stasmemperblock, "stasmemperblock", "stasmemperblock", "stasmemperblock", ""},
    {Column::regperthread, "regperthread", "regperthread", "regperthread", "registerPerThread"},
    {Column::occupancy, "occupancy", "occupancy", "", ""},
    {Column::streamid, "streamid", "streamid", "streamid", ""},
    {Column::cacheconfigexecuted, "cacheconfigexecuted", "cacheconfigexecuted", "cacheconfigexecuted", ""},
    {Column::cacheconfigrequested, "cacheconfigrequested", "cacheconfigrequested", "cacheconfigrequested",
     ""},
    {Column::counters, "", "", "", ""},
    {Column::memtransfersize, "memtransfersize", "memtransfersize", "memtransfersize", ""},
    {Column::memtransferdir, "memtransferdir", "memtransferdir", "memtransferdir", ""},
    {Column::memtransferhostmemtype, "memtransferhostmemtype", "memtransferhostmemtype",
     "memtransferhostmemtype", ""},
});

constexpr std::size_t index_of(Column column) { return static_cast<std::size_t>(column); }
constexpr const ColumnInfo& info_of(Column column) { return column_table[index_of(column)]; }

using ColumnSet = std::bitset<column_table.size()>;

/// The column with this name or old name, in any case. Counters have none.
std::optional<Column> find_column(std::string_view name);

/// The columns that a config entry (lower case) asks for; none if it is no column option.
ColumnSet columns_of_option(std::string_view option);

/// What one log holds, and in which order.
struct Layout {
  Format format = Format::kvp;
  std::vector<Column> columns;
  std::vector<std::string> counters;

  /// The names on the column line.
  std::vector<std::string> names() const;
};

/// Unless `strict`, a CSV ends with the columns without which the Visual Profiler refuses it.
Layout make_layout(Format format, ColumnSet requested, std::vector<std::string> counters, bool strict);

}  // namespace cuprofile
