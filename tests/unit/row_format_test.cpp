#include "common/format/row_format.hpp"

#include <cinttypes>
#include <limits>

#include "common/format/escape.hpp"
#include "tests/unit/cells.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

Layout layout_of(Format format, std::string_view config_text, bool strict = false) {
  const Config config = config_of(config_text);
  return make_layout(format, config.columns, plan_counters(config).names(), strict);
}

std::string line_of(const Layout& layout, const Row& row) {
  return std::string(RowFormatter(layout).format(row));
}

const Row kernel_row{.method = "_Z4stepv",
                     .start_ns = 0x18f0000000000abc,
                     .end_ns = 0x18f0000000000abc + 86064,
                     .stream = 7,
                     .timestamp_ns = 1500,
                     .cputime_ns = 4007,
                     .kernel = KernelShape{{8, 4, 2}, {16, 3, 1}, 256, 32, 12, 1, 2, 667}};

const Row copy_row{.method = "memcpyDtoH",
                   .start_ns = 16,
                   .end_ns = 2016,
                   .stream = 7,
                   .cputime_ns = 0,
                   .transfer = Transfer{4096, Direction::device_to_host, HostMemory::page_locked}};

TEST_CASE("the header") {
  CHECK(format_header({{}, 0, "NVIDIA H100 80GB HBM3", 0}, layout_of(Format::kvp, "")) ==
        "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE 0 NVIDIA H100 80GB HBM3\n# CUDA_CONTEXT 1\n"
        "# TIMESTAMPFACTOR 0000000000000000\nmethod,gputime,cputime,occupancy\n");
  CHECK(format_header({{"NV_Warning: x"}, 3, "two\nlines", 1}, layout_of(Format::csv, "branch")) ==
        "NV_Warning: x\n# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE 3 two%0Alines\n# CUDA_CONTEXT 2\n"
        "# CUDA_PROFILE_CSV 1\n# TIMESTAMPFACTOR 0000000000000000\n"
        "method,gputime,cputime,occupancy,branch,streamid,gpustarttimestamp\n");
}

TEST_CASE("CSV leaves cells that do not apply empty, and drops trailing ones") {
  const Layout layout = layout_of(Format::csv, "regperthread branch memtransfersize", true);
  CHECK(line_of(layout, kernel_row) == "_Z4stepv,86.064,4.007,12,0.667\n");
  CHECK(line_of(layout, copy_row) == "memcpyDtoH,2.000,0.000,,,,4096\n");
  CHECK(line_of(layout_of(Format::csv, ""), copy_row) == "memcpyDtoH,2.000,0.000,,7,0000000000000010\n");
}

TEST_CASE("key=value joins sizes, and keeps the old driver's oddities") {
  const Layout layout = layout_of(
      Format::kvp,
      "timestamp gridsize threadblocksize cacheconfigexecuted cacheconfigrequested memtransferhostmemtype");
  CHECK(line_of(layout, kernel_row) ==
        "timestamp=[ 1.500 ] method=[ _Z4stepv ] gputime=[ 86.064 ] cputime=[ 4.007 ] gridsize=[ 8, 4 ] "
        "threadblocksize=[ 16, 3, 1 ] occupancy=[ 0.667 ] cacheconfigrequested=[ 2 ]cacheconfigexecuted=[ 1 "
        "]\n");
  CHECK(line_of(layout, copy_row) ==
        "method=[ memcpyDtoH ] gputime=[ 2.000 ] cputime=[ 0.000 ] memtransferhostmemtype=[ 1 ]\n");
}

TEST_CASE("a value that was not measured is empty, a zero is written, and gputime is never zero") {
  const CounterValue values[] = {std::monostate(), std::uint64_t{0}, 12.3456};
  const Row row{.method = "k", .start_ns = 5, .end_ns = 5, .kernel = KernelShape{}, .counters = values};
  const std::string counters = "active_warps active_cycles l1tex__t_sector_hit_rate.pct";
  CHECK(line_of(layout_of(Format::csv, counters, true), row) == "k,0.001,,,,0,12.346\n");
  CHECK(line_of(layout_of(Format::kvp, counters), row) ==
        "method=[ k ] gputime=[ 0.001 ] active_cycles=[ 0 ] l1tex__t_sector_hit_rate.pct=[ 12.346 ] \n");
}

TEST_CASE("the column table is in the order of its enumeration, and finds columns by any spelling") {
  for (std::size_t i = 0; i < column_table.size(); ++i) CHECK(index_of(column_table[i].column) == i);
  CHECK(find_column("gridSizeX") == Column::gridsize_x);
  CHECK(find_column("registerPerThread") == Column::regperthread);
  CHECK_FALSE(find_column("branch").has_value());
  CHECK_FALSE(find_column("").has_value());
}

std::string printed(const char* format, std::uint64_t first, std::uint64_t second = 0) {
  char text[64];
  std::snprintf(text, sizeof text, format, first, second);
  return text;
}

std::string thousandths(std::uint64_t value) {
  return printed("%" PRIu64 ".%03" PRIu64, value / 1000, value % 1000);
}

/// A random row, and its cells as printf writes them.
struct Sample {
  std::string method;
  std::vector<CounterValue> counters;
  Row row;
  Cells cells;

  Sample(Random& random, const Names& counter_names) {
    const auto number = [&](const std::string& column, auto& field) {
      field = static_cast<std::remove_reference_t<decltype(field)>>(random.of_any_size());
      cells[column] = concat(field);
    };
    const auto time = [&](const char* column, std::optional<std::uint64_t>& field) {
      if (random.coin()) cells[column] = thousandths(field.emplace(random.of_any_size()));
    };
    row.method = cells["method"] = method = escape_method(random.bytes(random.coin() ? 10 : 3000));
    row.start_ns = random.of_any_size() / 2;
    row.end_ns = row.start_ns + 1 + random.of_any_size() / 2;
    cells["gpustarttimestamp"] = printed("%016" PRIx64, row.start_ns);
    cells["gpuendtimestamp"] = printed("%016" PRIx64, row.end_ns);
    cells["gputime"] = thousandths(row.end_ns - row.start_ns);
    time("timestamp", row.timestamp_ns);
    time("cputime", row.cputime_ns);
    number("streamid", row.stream);
    if (random.coin()) {
      Transfer& transfer = row.transfer.emplace();
      number("memtransfersize", transfer.bytes);
      if (const std::uint64_t code = random.below(4); code > 0) {
        transfer.direction = static_cast<Direction>(code);
        cells["memtransferdir"] = concat(code);
      }
      return;
    }
    KernelShape& kernel = row.kernel.emplace();
    for (std::size_t i = 0; i < 3; ++i) {
      number(std::string("gridsize") + "XYZ"[i], kernel.grid[i]);
      number(std::string("threadblocksize") + "XYZ"[i], kernel.block[i]);
    }
    number("dynsmemperblock", kernel.dynamic_shared);
    number("stasmemperblock", kernel.static_shared);
    number("regperthread", kernel.registers);
    number("cacheconfigexecuted", kernel.cache_executed);
    number("cacheconfigrequested", kernel.cache_requested);
    if (random.coin())
      cells["occupancy"] = thousandths(kernel.occupancy_permille.emplace(random.below(1001)));
    for (const std::string& name : counter_names) {
      CounterValue& value = counters.emplace_back();
      if (random.coin()) number(name, value.emplace<std::uint64_t>());
    }
    row.counters = counters;
  }
};

TEST_CASE("property: in both formats and any layout, a row is one line that holds exactly its values") {
  Names entries = {"branch", "local_load", "instructions"};
  for (const ColumnInfo& info : column_table) entries.emplace_back(info.option);
  for_seeds(500, [&](Random& random) {
    std::string config;
    for (std::size_t count = random.below(40); count > 0; --count) config += random.pick(entries) + "\n";
    const Format format = random.coin() ? Format::csv : Format::kvp;
    RowFormatter formatter(layout_of(format, config, random.coin()));
    const Names columns = formatter.layout().names();
    for (int rows = 0; rows < 4; ++rows) {
      Sample sample(random, formatter.layout().counters);
      std::erase_if(sample.cells, [&](const auto& cell) { return !is_among(cell.first, columns); });
      std::string line(formatter.format(sample.row));
      CAPTURE(line);
      REQUIRE(line.find('\n') == line.size() - 1);
      line.pop_back();
      CHECK_FALSE(line.ends_with(','));
      CHECK(cells_of(line, formatter.layout()) == sample.cells);
    }
  });
}

TEST_CASE("a rate too large for a cell is absent, not cut") {
  const CounterValue values[] = {std::numeric_limits<double>::max()};
  const Row row{.method = "k", .end_ns = 1, .counters = values};
  CHECK(line_of(layout_of(Format::csv, "a__b.pct", true), row) == "k,0.001\n");
}

}  // namespace
}  // namespace cuprofile::test
