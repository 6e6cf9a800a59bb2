#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

/// A chip that lacks some metrics, and has room for so many hardware counters in a pass.
class TestChip : public Chip {
 public:
  explicit TestChip(std::size_t per_pass, Names lacking = {})
      : per_pass_(per_pass), lacking_(std::move(lacking)) {}

  std::optional<std::string> refuses_sass(const std::string& metric) override {
    if (is_among(metric, lacking_)) return "it lacks " + metric;
    return std::nullopt;
  }

  std::optional<std::string> refuses_hardware(const Names& metrics) override {
    if (metrics.size() > per_pass_) return "no room";
    return refuses_sass(metrics.back());
  }

 private:
  std::size_t per_pass_;
  Names lacking_;
};

CounterPlan plan_of(std::string_view text, Chip* chip = nullptr) {
  return plan_counters(config_of(text), chip);
}

Names rejected_by(const CounterPlan& plan) {
  Names names;
  for (const Rejection& rejection : plan.rejections) names.push_back(rejection.entry.text);
  return names;
}

const Names eleven = {"gld_coherent", "gld_incoherent", "gst_coherent", "gst_incoherent",
                      "local_load",   "local_store",    "branch",       "divergent_branch",
                      "instructions", "warp_serialize", "cta_launched"};

TEST_CASE("the first four counters count; options, repeats and rejected names do not count towards them") {
  const CounterPlan plan =
      plan_of("timestamp branch bogus branch local_load gridsize local_store cta_launched\ngst_coherent");
  CHECK(plan.names() == Names{"branch", "local_load", "local_store", "cta_launched"});
  REQUIRE(plan.rejections.size() == 1);
  CHECK(plan.rejections[0].warning() == "NV_Warning: Signal gst_coherent can not be profiled in this run.");
  CHECK_CONTAINS(plan.rejections[0].message(), "test.cfg:2: ");
  CHECK_CONTAINS(plan.rejections[0].message(), "counterlimit");
}

TEST_CASE("any four of the eleven go together") {
  TestChip chip(1);
  for (unsigned long mask = 0; mask < 1U << eleven.size(); ++mask) {
    if (std::bitset<11>(mask).count() != 4) continue;
    Names four;
    for (std::size_t i = 0; i < eleven.size(); ++i) {
      if ((mask >> i & 1) != 0) four.push_back(eleven[i]);
    }
    CHECK(plan_of(join(four, "\n"), &chip).names() == four);
  }
}

TEST_CASE("counterlimit gives all eleven, wherever it stands") {
  CHECK(plan_of(join(eleven, "\n") + "\ncounterlimit 11").names() == eleven);
  CHECK(plan_of("counterlimit 1\nbranch local_load").names() == Names{"branch"});
}

TEST_CASE("a metric is collected once, however many counters need it") {
  CHECK(plan_of("gld_coherent gld_incoherent gst_coherent gst_incoherent").sass_metrics.size() == 7);
  CHECK(plan_of("warp_serialize constant_serialize").hardware_metrics ==
        Names{"sm__idc_divergent_instruction_replays.sum"});
  CHECK_FALSE(plan_of("cta_launched warps_launched threads_launched").measures());
}

TEST_CASE("of SASS and hardware counters, the later kind is lost") {
  const CounterPlan sass_first = plan_of("branch active_cycles local_load cta_launched");
  CHECK(sass_first.names() == Names{"branch", "local_load", "cta_launched"});
  CHECK_CONTAINS(sass_first.rejections.at(0).reason, "counting branch instruments the kernel");
  CHECK_CONTAINS(sass_first.rejections.at(0).reason, "split the config");

  const CounterPlan hardware_first = plan_of("active_cycles branch warp_serialize constant_serialize");
  CHECK(hardware_first.names() == Names{"active_cycles", "constant_serialize"});
  CHECK(hardware_first.slowing_names() == Names{"active_cycles", "constant_serialize"});
  CHECK(plan_of("cta_launched branch").slowing_names() == Names{"branch"});
}

TEST_CASE("any CUPTI metric is a counter") {
  const CounterPlan plan = plan_of("dram__bytes_read.sum DRAM__bytes_write l1tex__t_sector_hit_rate.pct");
  CHECK(plan.names() == Names{"dram__bytes_read.sum", "dram__bytes_write", "l1tex__t_sector_hit_rate.pct"});
  CHECK(plan.hardware_metrics ==
        Names{"dram__bytes_read.sum", "dram__bytes_write.sum", "l1tex__t_sector_hit_rate.pct"});
  CHECK_FALSE(plan.counters.at(1).is_rate);
  CHECK(plan.counters.at(2).is_rate);
}

TEST_CASE("a metric that instruments the kernel never passes for a hardware counter with a true time") {
  for (const std::string name :
       {"smsp__sass_inst_executed", "smsp__sass_inst_executed.sum", "sm__sass_inst_executed.sum"}) {
    const CounterPlan plan = plan_of(name);
    CHECK(plan.slowing_names() == Names{name});
    CHECK(plan.sass_metrics == Names{"smsp__sass_inst_executed"});
    CHECK(plan.hardware_metrics == Names{});
  }
}

TEST_CASE("what needs a second pass is lost, and leaves no metric behind") {
  TestChip chip(1);
  const CounterPlan plan = plan_of("active_warps active_cycles cta_launched", &chip);
  CHECK(plan.names() == Names{"active_warps", "cta_launched"});
  CHECK(plan.hardware_metrics == Names{"sm__warps_active.sum"});
  CHECK(plan.rejections.at(0).cause == Rejection::Cause::device);
}

TEST_CASE("without the hardware, shared_serialize takes the place of warp_serialize") {
  TestChip busy(0);
  const CounterPlan plan = plan_of("branch warp_serialize local_load", &busy);
  CHECK(plan.names() == Names{"branch", "shared_serialize", "local_load"});
  CHECK(plan.hardware_metrics == Names{});
  CHECK(plan.rejections.at(0).warning() ==
        "NV_Warning: Signal warp_serialize can not be profiled in this run.");
  CHECK(plan.rejections.at(0).reason == "no room; shared_serialize takes its place");

  for (const char* text : {"warp_serialize shared_serialize", "shared_serialize warp_serialize",
                           "counterlimit 1\nwarp_serialize shared_serialize"}) {
    CHECK(plan_of(text, &busy).names() == Names{"shared_serialize"});
    CHECK(rejected_by(plan_of(text, &busy)) == Names{"warp_serialize"});
  }
}

TEST_CASE("a chip may lack an optional metric, but no other") {
  TestChip turing(1, {"smsp__sass_inst_executed_op_ldgsts"});
  CHECK(plan_of("gld_request", &turing).sass_metrics ==
        Names{"smsp__sass_inst_executed_op_global_ld", "smsp__sass_inst_executed_op_tma_ld"});
  TestChip lacking(1, {"smsp__sass_sectors_mem_global_ideal"});
  const CounterPlan plan = plan_of("gld_incoherent branch", &lacking);
  CHECK(plan.names() == Names{"branch"});
  CHECK(plan.sass_metrics == Names{"smsp__sass_inst_executed_op_branch"});
}

TEST_CASE("warnings come in the config's order") {
  const Config config = config_of("counterlimit 1\nbranch one local_load two");
  Names texts;
  for (const Rejection& rejection : all_rejections(config, plan_counters(config)))
    texts.push_back(rejection.entry.text);
  CHECK(texts == Names{"one", "local_load", "two"});
}

TEST_CASE("property: a counter has a column or a warning, and no chip adds one that a dry run lacks") {
  Names names = eleven;
  for (const CounterInfo& counter : counter_catalog()) names.emplace_back(counter.name);
  for_seeds(1000, [&](Random& random) {
    std::string text = concat("counterlimit ", 1 + random.below(8), "\n");
    for (std::size_t count = random.below(10); count > 0; --count) text += random.pick(names) + "\n";
    CAPTURE(text);
    const Config config = config_of(text);
    TestChip chip(random.below(3), {"smsp__sass_sectors_mem_global", "sm__cycles_active.sum"});
    const CounterPlan plan = plan_counters(config, &chip);
    CHECK(plan.counters.size() <= config.counter_limit);
    for (const Entry& entry : config.counters) {
      CHECK(is_among(entry.text, plan.names()) != is_among(entry.text, rejected_by(plan)));
    }
    const Names dry = plan_counters(config).names();
    for (const std::string& name : plan.names()) CHECK((is_among(name, dry) || name == "shared_serialize"));
    if (plan.sass_metrics.empty()) return;
    for (const std::string& metric : plan.hardware_metrics) CHECK(metric.starts_with("sm__idc_"));
  });
}

}  // namespace
}  // namespace cuprofile::test
