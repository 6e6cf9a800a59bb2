#include "shim/counting/evaluate.hpp"

#include <cmath>

#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

/// What CUPTI reports for one instruction, without the metrics' prefix.
using Reading = std::map<std::string, std::uint64_t>;

constexpr std::uint64_t warps = 8192;
const CodeFunction sampled_function{1, "kernel"};

CounterPlan plan_of_all(const std::string& counters) {
  return plan_counters(config_of("counterlimit 99\n" + counters));
}

std::string text_of(const std::vector<CounterValue>& values) {
  Names cells;
  for (const CounterValue& value : values) {
    const auto* count = std::get_if<std::uint64_t>(&value);
    const auto* rate = std::get_if<double>(&value);
    cells.push_back(count != nullptr ? concat(*count) : rate != nullptr ? std::to_string(*rate) : "");
  }
  return join(cells, ",");
}

std::string values_of(const std::string& counters, std::vector<Reading> instructions,
                      const std::vector<double>& hardware = {}) {
  const CounterPlan plan = plan_of_all(counters);
  std::vector<SassSample> samples;
  for (std::size_t metric = 0; metric < plan.sass_metrics.size(); ++metric) {
    for (std::uint32_t i = 0; i < instructions.size(); ++i) {
      const std::uint64_t value = instructions[i][plan.sass_metrics[metric].substr(sass_prefix.size())];
      if (value > 0) samples.push_back({{&sampled_function, 16 * i}, metric, value});
    }
  }
  return text_of(evaluate(plan, samples, hardware, false).values);
}

Reading global(const std::string& operation, std::uint64_t sectors_per_warp, std::uint64_t ideal_per_warp) {
  return {{"inst_executed_op_" + operation, warps},
          {"sectors_mem_global", warps * sectors_per_warp},
          {"sectors_mem_global_ideal", warps * ideal_per_warp}};
}

Reading shared(const std::string& operation, std::uint64_t passes_per_warp) {
  return {{"inst_executed_op_" + operation, warps},
          {"l1tex_pipe_lsu_wavefronts_mem_shared", warps * passes_per_warp},
          {"l1tex_pipe_lsu_wavefronts_mem_shared_ideal", warps}};
}

TEST_CASE("a rate divides the launch's totals, and has a value where there is nothing to divide by") {
  const auto load = [](const std::string& width, std::uint64_t sectors) {
    Reading reading = global("global_ld", sectors, 0);
    reading.insert(
        {{"inst_executed_op_memory_" + width, warps}, {"thread_inst_executed_pred_on", 32 * warps}});
    return reading;
  };
  const std::string rates = "gld_efficiency gld_transactions_per_request branch_efficiency";
  CHECK(values_of(rates, {load("32b", 32)}) == "12.500000,32.000000,100.000000");
  CHECK(values_of(rates, {load("128b", 16), load("8b", 4), global("global_st", 32, 4)}) ==
        "85.000000,10.000000,100.000000");
  CHECK(values_of(rates, {{{"inst_executed_op_branch", 4}, {"branch_targets_threads_divergent", 1}}}) ==
        "0.000000,0.000000,75.000000");
}

TEST_CASE("hardware metrics are added up or scaled, and a counter with two recipes takes the run's engine") {
  CHECK(values_of("flop_count_sp", {}, {1, 10, 100}) == "211");
  CHECK(values_of("gld_transactions achieved_occupancy", {}, {7, 62.5}) == "7,0.625000");
  CHECK(values_of("gld_transactions", {global("global_ld", 4, 4)}) == "32768");
}

TEST_CASE("sectors go to loads or to stores by their instruction, and atomics are neither") {
  const std::string four = "gld_coherent gld_incoherent gst_coherent gst_incoherent";
  CHECK(values_of(four, {global("global_ld", 4, 4), global("global_st", 4, 4)}) == "32768,0,32768,0");
  CHECK(values_of(four, {global("global_ld", 32, 4), global("global_st", 4, 4)}) == "32768,229376,32768,0");
  CHECK(values_of(four, {global("global_ld", 1, 1), global("global_st", 32, 4)}) == "8192,0,32768,229376");
  CHECK(values_of(four, {global("ldgsts", 5, 4)}) == "32768,8192,0,0");
  CHECK(values_of(four, {global("global_atom", 32, 4)}) == "0,0,0,0");
}

TEST_CASE("an instruction that beats the ideal does not hide another's waste") {
  CHECK(values_of("gld_incoherent", {global("global_ld", 1, 4), global("global_ld", 5, 4)}) == "8192");
}

TEST_CASE("warp_serialize is the sum of its halves") {
  const std::vector<Reading> strided = {shared("shared_st", 32), shared("shared_ld", 32)};
  CHECK(values_of("warp_serialize shared_serialize constant_serialize", strided, {253952}) ==
        "761856,507904,253952");
  CHECK(values_of("shared_load_replay shared_store_replay",
                  {shared("shared_st", 32), shared("shared_ld", 2)}) == "8192,253952");
}

TEST_CASE("loads by width count only where both the kind and the width apply") {
  const auto access = [](const char* kind, const char* width, std::uint64_t threads) {
    return Reading{{concat("inst_executed_op_global_", kind), 1},
                   {concat("inst_executed_op_memory_", width), 1},
                   {"thread_inst_executed_op_global_pred_on", threads}};
  };
  CHECK(values_of("gld_inst_32bit gld_inst_128bit gst_inst_32bit gst_inst_128bit",
                  {access("ld", "32b", 32), access("ld", "128b", 7), access("st", "32b", 5)}) == "32,7,5,0");
}

TEST_CASE("a hardware reading that is no number is absent, and so is a sum that needs it") {
  const double nan = std::nan("");
  CHECK(values_of("active_cycles active_warps inst_issued", {}, {nan, -1, 1e30}) == ",,");
  CHECK(values_of("warp_serialize shared_serialize", {shared("shared_ld", 2)}, {nan}) == ",8192");
  CHECK(values_of("active_cycles l1tex__t_sector_hit_rate.pct", {}, {41.999999, 12.5}) == "42,12.500000");
}

TEST_CASE("counters from the launch's shape") {
  const CounterPlan plan = plan_of_all("cta_launched branch warps_launched threads_launched");
  std::vector<CounterValue> values(4);
  fill_launch_counters(plan, {.grid = {5, 3, 2}, .block = {11, 3, 1}}, values);
  CHECK(text_of(values) == "30,,60,990");
  fill_launch_counters(plan, {.grid = {2147483647, 65535, 1}, .block = {1024, 1, 1}}, values);
  CHECK(text_of(values) == "140735340806145,,4503530905796640,144112988985492480");
}

TEST_CASE("the same offset in two functions is two instructions") {
  const CounterPlan plan = plan_of_all("gst_total");
  const CodeFunction callee{1, "callee"};
  std::vector<SassSample> samples = {{{&sampled_function, 16}, plan.counters.at(0).sass.add.at(0), 100},
                                     {{&callee, 16}, plan.counters.at(0).sass.at.at(0), 1}};
  CHECK(text_of(evaluate(plan, samples, {}, false).values) == "0");
}

TEST_CASE("property: the order and splitting of records do not matter, and the shares add up to the values") {
  const CounterPlan plan =
      plan_of_all("gld_coherent gld_incoherent gst_incoherent warp_serialize branch gld_inst_8bit");
  const CodeFunction functions[] = {{1, "a"}, {1, "b"}};
  for_seeds(300, [&](Random& random) {
    std::vector<SassSample> samples, pieces;
    for (std::size_t count = random.below(60); count > 0; --count) {
      SassSample sample{{&functions[random.below(2)], static_cast<std::uint32_t>(random.below(3))},
                        random.below(plan.sass_metrics.size()),
                        random.below(1000)};
      samples.push_back(sample);
      const std::uint64_t part = random.below(sample.value + 1);
      for (const std::uint64_t value : {part, sample.value - part}) {
        sample.value = value;
        pieces.insert(pieces.begin() + static_cast<std::ptrdiff_t>(random.below(pieces.size() + 1)), sample);
      }
    }
    const std::vector<double> hardware = {static_cast<double>(random.below(3))};
    const Measurement whole = evaluate(plan, samples, hardware, false);
    const Measurement split = evaluate(plan, pieces, hardware, true);
    CHECK(whole.shares.empty());
    CHECK(text_of(split.values) == text_of(whole.values));
    std::vector<CounterValue> sums(plan.counters.size(), std::uint64_t{0});
    for (const Share& share : split.shares) std::get<std::uint64_t>(sums.at(share.counter)) += share.value;
    if (whole.missed_bulk_copies > 0) sums[0] = {};
    CHECK(text_of(sums) == text_of(whole.values));
  });
}

}  // namespace
}  // namespace cuprofile::test
