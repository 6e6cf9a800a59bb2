// The writer alone, on one core and without a GPU: from calls and records in its queues to CSV in a file.

#include <fmt/format.h>

#include <algorithm>

#include "shim/output/writer.hpp"
#include "tests/support/process.hpp"

namespace {

using namespace cuprofile;

constexpr std::uint32_t rows = 5'000'000;
constexpr std::uint32_t rows_per_pass = 20'000;  // A tenth of a second of the fastest launching.

double rows_per_second() {
  const test::TempDir directory;
  test::Variables variables{{"CUDA_PROFILE_CSV", "1"}, {"CUDA_PROFILE_LOG", directory / "log.csv"}};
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

  Duration writing{};
  std::vector<Record> batch;
  for (std::uint32_t id = 1; id <= rows; ++id) {
    const Time now = Clock::now();
    lane->end(
        {.kind = CallKind::kernel, .correlation = id, .start = now, .end = now + 3us, .context = &context});
    const std::uint64_t start = 1'800'000'000'000'000'000 + std::uint64_t{id} * 25'000;
    batch.push_back({.method = "_Z6updatePKfPfii",
                     .start_ns = start,
                     .end_ns = start + 20'000 + id % 997,
                     .correlation = id,
                     .context_id = 1,
                     .stream = 7,
                     .work = KernelShape{.occupancy_permille = 750}});
    if (batch.size() < rows_per_pass) continue;
    records.receive(batch);
    batch.clear();
    const Time began = Clock::now();
    writer.pass({});
    writing += Clock::now() - began;
  }
  writer.finish({});
  if (writer.rows_written() != rows) throw std::runtime_error("rows are missing");
  return rows / std::chrono::duration<double>(writing).count();
}

}  // namespace

int main() try {
  std::array<double, 5> rates{};
  for (double& rate : rates) rate = rows_per_second();
  std::sort(rates.begin(), rates.end());
  fmt::print("The writer alone: {:.2f} million rows a second\n", rates[2] / 1e6);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "writer_bench: %s\n", error.what());
  return 1;
}
