// Logs that today's writer makes, in the real Visual Profiler.

#include "common/format/escape.hpp"
#include "common/format/row_format.hpp"
#include "tests/unit/support.hpp"
#include "tests/viewer/nvvp.hpp"

namespace cuprofile::test {
namespace {

constexpr std::uint64_t first_start_ns = 1798196400000000000;

/// A counted and an uncounted launch, a kernel with a hostile name, and each kind of copy that the viewer
/// shows. The counters' values are 8192, 8193 and so on.
std::string log_for(Variables variables) {
  variables["CUDA_PROFILE_CSV"] = "1";
  const Settings settings = load_settings(environment_of(variables));
  const CounterPlan plan = plan_counters(settings.config);
  LogHeader header{.device_name = "NVIDIA H100 80GB HBM3"};
  for (const Rejection& rejection : all_rejections(settings.config, plan))
    header.warnings.push_back(rejection.warning());
  std::vector<CounterValue> values;
  values.reserve(plan.counters.size());
  for (const PlannedCounter& counter : plan.counters) {
    values.push_back(counter.is_rate ? CounterValue(12.5)
                                     : CounterValue(std::uint64_t{8192} + values.size()));
  }

  RowFormatter formatter(settings.layout(plan.names()));
  std::string log = format_header(header, formatter.layout());
  std::uint64_t now = first_start_ns;
  const auto add = [&](Row row, std::uint64_t duration_ns) {
    row.start_ns = now;
    row.end_ns = now + duration_ns;
    row.timestamp_ns = now - first_start_ns;
    log += formatter.format(row);
    now += 100000;
  };
  const KernelShape shape{{1024, 2, 1}, {256, 1, 1}, 512, 64, 18, 0, 0, 750};
  add({.method = "_Z4stepPfi", .stream = 7, .cputime_ns = 4007, .kernel = shape, .counters = values}, 86064);
  add({.method = "_Z4stepPfi", .stream = 13, .kernel = shape}, 0);
  add({.method = escape_method("#a,b\n"), .stream = 7, .cputime_ns = 0, .kernel = KernelShape{}}, 1);
  const Transfer transfer{4096, Direction::host_to_device, HostMemory::pageable};
  for (const char* method :
       {"memcpyHtoD", "memcpyDtoHasync", "memcpyDtoD", "memcpyDtoDpeer", "memcpyHtoA", "memcpyAtoDasync"}) {
    add({.method = method, .stream = 7, .cputime_ns = 9000, .transfer = transfer}, 2500);
  }
  add({.method = "memset", .stream = 7, .cputime_ns = 9000, .transfer = Transfer{4096}}, 1200);
  return log;
}

TEST_CASE("the Visual Profiler shows the writer's logs" * doctest::skip(!have_nvvp())) {
  std::string sass = "counterlimit 99;", hardware = "counterlimit 99;l1tex__t_sector_hit_rate.pct;";
  for (const CounterInfo& counter : counter_catalog())
    (counter.uses_sass() ? sass : hardware) += concat(counter.name, ";");
  const Variables set_ups[] = {
      {{"CUDA_PROFILE_CONFIG", source_path("configs/timeline.cfg")},
       {"CUPROFILE_OPTIONS", "divergent_branch instructions;ranks 0,x"}},
      {},
      {{"CUPROFILE_OPTIONS", "strict streamid gpustarttimestamp"}},
      // All counters, so that the map's `viewer` keys are held against the viewer itself.
      {{"CUPROFILE_OPTIONS", sass}},
      {{"CUPROFILE_OPTIONS", hardware}},
  };
  const TempDir dir;
  std::vector<std::filesystem::path> logs;
  for (const Variables& variables : set_ups)
    write_file(logs.emplace_back(dir / concat(logs.size(), ".csv")), log_for(variables));

  const std::vector<Timeline> timelines = import_each(logs);
  for (std::size_t i = 0; i < logs.size(); ++i) check_shows(timelines[i], logs[i]);

  const Timeline& full = timelines[0];
  REQUIRE(full.size() == 10);
  CHECK(full[0].name == "step(float*, int)");
  CHECK(full[0].duration_ns == 86064);
  CHECK(full[0].details == "grid=[1024, 2, 1] block=[256, 1, 1] regs=18 static=64 dynamic=512");
  CHECK(full[0].counters.at("divergent_branch") == "8192");
  CHECK(full[1].start_ns == 100000);
  CHECK(full[1].counters.empty());
  CHECK(full[2].name == "%23a%2Cb%0A");
  CHECK(full[3].details == "bytes=4096");
}

}  // namespace
}  // namespace cuprofile::test
