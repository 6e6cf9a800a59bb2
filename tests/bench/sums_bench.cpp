// Launches past `maxlogsize`, through the writer and without a GPU: are the sums exact, and the costs flat?
//
//   sums_bench [LAUNCHES]

#include <fmt/format.h>
#include <sys/resource.h>

#include <ctime>

#include "common/support/text.hpp"
#include "shim/output/writer.hpp"
#include "tests/shim/written_log.hpp"
#include "tests/support/process.hpp"

namespace {

using namespace cuprofile;

constexpr std::uint32_t launches_per_pass = 20'000;
constexpr std::array<std::string_view, 3> methods = {"_Z6updatePKfPfii", "_Z4packPf", "_Z5solvePfi"};

double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

bool run_past_the_limit(std::uint32_t launches) {
  const test::TempDir directory;
  test::Variables variables{{"CUDA_PROFILE_CSV", "1"},
                            {"CUDA_PROFILE_LOG", directory / "log.csv"},
                            {"CUPROFILE_OPTIONS", "maxlogsize 1M"}};
  const Settings settings = load_settings([&](const std::string& name) { return variables[name]; });
  Messages messages(std::nullopt);
  const ProcessFacts facts;
  const Run run{settings, messages, facts, Clock::now(), ""};
  KernelTable kernels;
  Contexts contexts(std::nullopt);
  Context& context = contexts.add(1, nullptr, {0, "GPU", ""});
  CallQueue calls;
  RecordQueue records(kernels, contexts, [] {});
  Writer writer(run, contexts, calls, records);
  const auto lane = calls.new_lane();

  const std::uint32_t fifth = std::max(launches / 5, 1U);
  std::clock_t writing = 0;
  long long total_ns = 0;
  std::vector<Record> batch;
  for (std::uint32_t id = 1; id <= launches; ++id) {
    const Time now = Clock::now();
    lane->end(
        {.kind = CallKind::kernel, .correlation = id, .start = now, .end = now + 3us, .context = &context});
    const std::uint64_t start = 1'800'000'000'000'000'000 + std::uint64_t{id} * 25'000;
    const std::uint32_t ns = 20'000 + id % 997;
    total_ns += ns;
    batch.push_back({.method = methods[id % methods.size()],
                     .start_ns = start,
                     .end_ns = start + ns,
                     .correlation = id,
                     .context_id = 1,
                     .stream = 7,
                     .work = KernelShape{{1 + id % 50, 1, 1}, {256, 1, 1}}});
    if (batch.size() < launches_per_pass && id % fifth != 0 && id < launches) continue;
    records.receive(batch);
    batch.clear();
    writing -= std::clock();
    writer.pass({});
    writing += std::clock();
    if (id % fifth != 0) continue;
    fmt::print("{:>11} launches: {:.0f} ns of CPU time each, {:.1f} MiB\n", id,
               1e9 * static_cast<double>(std::exchange(writing, 0)) / CLOCKS_PER_SEC / fifth,
               peak_mebibytes());
  }
  writer.finish({});

  const test::Table sums = test::read_table(directory / "log.csv.sums.csv");
  const test::Table work = sums.where("kind", "work");
  return work.sum("calls") == launches && work.sum("gputime") == total_ns &&
         sums.where("kind", "busy").sum("gputime") == total_ns;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto launches = argc > 1 ? parse_number<std::uint32_t>(argv[1]) : 100'000'000;
  if (!launches || *launches < 100'000)
    throw std::invalid_argument("give a number of launches, 100000 or more");
  const bool exact = run_past_the_limit(*launches);
  fmt::print("The sums are {}\n", exact ? "exact" : "WRONG");
  return exact ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sums_bench: %s\n", error.what());
  return 1;
}
