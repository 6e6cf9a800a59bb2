// Against logs that the old driver wrote, configs that people used, and the old lists of counters.

#include "common/format/row_format.hpp"
#include "tests/unit/cells.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

namespace fs = std::filesystem;

const bool no_legacy_files = shared_dir().empty();

/// The file whose name starts with this number.
fs::path legacy_file(const char* folder, const std::string& number) {
  for (const auto& file : fs::directory_iterator(shared_dir() / "legacy" / folder)) {
    if (file.path().filename().string().starts_with(number + "_")) return file.path();
  }
  throw std::runtime_error(concat("no file ", number, " in legacy/", folder));
}

Config legacy_config(const std::string& number) {
  Settings settings =
      load_settings(environment_of({{"CUDA_PROFILE_CONFIG", legacy_file("configs", number)}}));
  CHECK(settings.complaints == Names{});
  return std::move(settings.config);
}

struct OldLog {
  Names header;  ///< The column line too.
  Names rows;

  explicit OldLog(const std::string& number) {
    for (const std::string& line : lines_of(read_file(legacy_file("logs", number)))) {
      const bool in_header =
          header.empty() || header.back().starts_with('#') || header.back().starts_with("NV_");
      (in_header ? header : rows).push_back(line);
    }
  }

  Names starting_with(std::string_view start) const {
    Names found;
    std::copy_if(header.begin(), header.end(), std::back_inserter(found),
                 [start](const std::string& line) { return line.starts_with(start); });
    return found;
  }

  Layout layout() const {
    ColumnSet columns;
    Names counters;
    for (const std::string_view name : split(header.back(), ",")) {
      if (const std::optional<Column> column = find_column(name)) {
        columns.set(index_of(*column));
      } else {
        counters.emplace_back(name);
      }
    }
    return make_layout(contains(join(header, "\n"), "_PROFILE_CSV 1") ? Format::csv : Format::kvp, columns,
                       counters, true);
  }
};

/// The row that has these cells. It borrows from `cells` and `counters`.
Row row_of(Cells& cells, const Layout& layout, std::vector<CounterValue>& counters) {
  const auto has = [&](const std::string& name) { return !cells[name].empty(); };
  const auto number = [&](const std::string& name, int base = 10) -> std::uint64_t {
    std::string digits = cells[name];
    std::erase(digits, '.');
    return has(name) ? std::stoull(digits, nullptr, base) : 0;
  };
  const auto set = [&](const std::string& name, auto& field) {
    field = static_cast<std::remove_reference_t<decltype(field)>>(number(name));
  };
  Row row{.method = cells["method"], .start_ns = number("gpustarttimestamp", 16)};
  row.end_ns = row.start_ns + number("gputime");
  row.timestamp_ns = number("timestamp");
  row.cputime_ns = number("cputime");
  set("streamid", row.stream);
  if (has("memtransfersize")) {
    Transfer& transfer = row.transfer.emplace();
    set("memtransfersize", transfer.bytes);
    set("memtransferdir", transfer.direction.emplace());
    set("memtransferhostmemtype", transfer.host_memory.emplace());
  }
  if (has("occupancy")) {
    KernelShape& kernel = row.kernel.emplace();
    for (std::size_t i = 0; i < 3; ++i) {
      set(std::string("gridsize") + "XYZ"[i], kernel.grid[i]);
      set(std::string("threadblocksize") + "XYZ"[i], kernel.block[i]);
    }
    set("dynsmemperblock", kernel.dynamic_shared);
    set("stasmemperblock", kernel.static_shared);
    set("regperthread", kernel.registers);
    set("occupancy", kernel.occupancy_permille.emplace());
    set("cacheconfigexecuted", kernel.cache_executed);
    set("cacheconfigrequested", kernel.cache_requested);
  }
  for (const std::string& name : layout.counters)
    counters.push_back(has(name) ? number(name) : CounterValue());
  row.counters = counters;
  return row;
}

// Log 23 is left out: the Visual Profiler wrote it.
TEST_CASE("every row of the old driver's logs comes out byte for byte" * doctest::skip(no_legacy_files)) {
  std::size_t rows = 0;
  for (const std::string number :
       {"01", "02", "04", "06", "09", "10", "11", "13", "15", "16", "19", "24", "25"}) {
    CAPTURE(number);
    const OldLog log(number);
    RowFormatter formatter(log.layout());
    const Layout& layout = formatter.layout();
    if (number != "02") CHECK(join(layout.names(), ",") == log.header.back());  // It has registerPerThread.
    for (const std::string& line : log.rows) {
      Cells cells = cells_of(line, layout);
      std::vector<CounterValue> counters;
      const Row row = row_of(cells, layout, counters);
      // The old driver kept gputime in a float, so a long one can be a nanosecond off its own timestamps.
      if (number == "24" && std::stoull(cells["gpuendtimestamp"], nullptr, 16) == row.end_ns + 1) continue;
      CHECK(std::string(formatter.format(row)) == line + "\n");
      ++rows;
    }
  }
  CHECK(rows > 250);
}

TEST_CASE("headers are the old driver's, but for the timestamp factor" * doctest::skip(no_legacy_files)) {
  for (const std::string number : {"06", "09", "10", "11", "13", "15", "16", "19", "20", "25"}) {
    OldLog log(number);
    const std::string device = log.starting_with("# CUDA_DEVICE 0 ").at(0).substr(16);
    const auto context = static_cast<unsigned>(log.starting_with("# CUDA_CONTEXT ").at(0).back() - '1');
    std::replace(log.header.begin(), log.header.end(), log.starting_with("# TIMESTAMPFACTOR").at(0),
                 std::string("# TIMESTAMPFACTOR 0000000000000000"));
    CHECK(format_header({log.starting_with("NV_"), 0, device, context}, log.layout()) ==
          join(log.header, "\n") + "\n");
  }
}

TEST_CASE("old configs give the columns and warnings of the logs that they gave" *
          doctest::skip(no_legacy_files)) {
  const auto effect_in = [](const OldLog& log) {
    Names lines = log.starting_with("NV_");
    lines.insert(lines.begin(), log.header.back());
    return join(lines, "\n");
  };
  CHECK(effect_of(legacy_config("02")) == effect_in(OldLog("04")));
  CHECK(effect_of(legacy_config("23")) == effect_in(OldLog("25")));
  CHECK(legacy_config("12").rejections.at(0).warning() == OldLog("06").header.at(0));
}

TEST_CASE("every old config gives its counters" * doctest::skip(no_legacy_files)) {
  struct Expected {
    std::string counters;
    std::size_t rejections;
  };
  const std::map<std::string, Expected> all = {
      {"01", {"gld_incoherent,gld_coherent,gst_incoherent,gst_coherent", 0}},
      {"02", {"branch,divergent_branch,gld_incoherent,gld_coherent", 2}},
      {"03", {"gld_incoherent,gld_coherent,gst_incoherent,gst_coherent", 0}},
      {"04", {"divergent_branch,warp_serialize,gld_coherent,gld_incoherent", 0}},
      {"05", {"", 0}},
      {"06", {"active_warps,active_cycles", 0}},
      {"08", {"instructions,warp_serialize,divergent_branch,gst_incoherent", 0}},
      {"10", {"", 0}},
      {"12", {"warp_serialize,gld_incoherent,gst_incoherent,cta_launched", 1}},
      {"13", {"gld_incoherent,gld_coherent,gst_incoherent,gst_coherent", 0}},
      {"14", {"branch,divergent_branch,gld_request,gst_request", 0}},
      {"17", {"local_load,local_store,gld_request,gst_request", 7}},
      {"18", {"instructions", 0}},
      {"20", {"", 0}},
      {"23", {"active_warps,active_cycles", 0}},
  };
  for (const auto& file : fs::directory_iterator(shared_dir() / "legacy" / "configs")) {
    const std::string number = file.path().filename().string().substr(0, 2);
    CAPTURE(number);
    const Config config = legacy_config(number);
    const CounterPlan plan = plan_counters(config);
    CHECK(join(plan.names(), ",") == all.at(number).counters);
    CHECK(all_rejections(config, plan).size() == all.at(number).rejections);
  }
  CHECK(legacy_config("05").columns[index_of(Column::memtransfersize)]);
  CHECK(legacy_config("10").format == Format::csv);
  CHECK_FALSE(legacy_config("23").enable_on_start);
}

/// Metrics and events of nvprof that have no counter, with one for each of their patterns in the counter map.
constexpr std::string_view nvprof_names_without_counter =
    "alu_fu_utilization atomic_transactions cf_executed cf_fu_utilization double_precision_fu_utilization "
    "dram_utilization flop_count_sp_special flop_dp_efficiency flop_hp_efficiency flop_sp_efficiency "
    "flops_dp_add flops_sp_add gld_requested_throughput global_hit_rate gst_requested_throughput "
    "half_precision_fu_utilization inst_replay_overhead l1_cache_global_hit_rate l1_cache_local_hit_rate "
    "l1_shared_utilization l2_atomic_throughput l2_l1_read_throughput l2_tex_hit_rate l2_utilization "
    "ldst_executed ldst_fu_utilization ldst_issued local_hit_rate local_load_transactions_per_request "
    "shared_ld_bank_conflict shared_st_bank_conflict single_precision_fu_utilization special_fu_utilization "
    "stall_constant_memory_dependency stall_data_request stall_exec_dependency stall_inst_fetch "
    "stall_memory_dependency stall_memory_throttle stall_not_selected stall_other stall_pipe_busy "
    "stall_sleeping stall_sync stall_texture sysmem_read_throughput tensor_precision_fu_utilization "
    "tex_cache_hit_rate tex_cache_throughput tex_fu_utilization tex_utilization";

TEST_CASE("every old counter works, or gets its reason and a nearest name that works" *
          doctest::skip(no_legacy_files)) {
  const Names lines = lines_of(read_file(shared_dir() / "legacy" / "counters.tsv"));
  REQUIRE(lines.size() > 1);
  Names names;
  for (const std::string& line : std::span(lines).subspan(1))
    names.push_back(line.substr(0, line.find('\t')));
  for (const std::string_view name : split(nvprof_names_without_counter, " ")) names.emplace_back(name);
  std::map<const RetiredCounter*, int> uses;
  for (const std::string& name : names) {
    CAPTURE(name);
    const Config config = config_of(name);
    if (plan_counters(config).names() == Names{name}) continue;
    const RetiredCounter* retired = find_retired_counter(name);
    REQUIRE(retired != nullptr);
    ++uses[retired];
    CHECK_CONTAINS(config.rejections.at(0).message(), retired->reason);
    for (const std::string_view nearest : split(retired->nearest, " ")) {
      CHECK_CONTAINS(config.rejections.at(0).message(), nearest);
      CHECK(plan_counters(config_of(nearest)).names() == Names{std::string(nearest)});
    }
  }
  CHECK_MESSAGE(uses.size() == retired_counters().size(), "a pattern of counters.yaml matches no old name");
}

}  // namespace
}  // namespace cuprofile::test
