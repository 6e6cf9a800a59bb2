// Times and memory. These need the GPU to themselves: other processes would take time slices and memory.

#include <algorithm>

#include "tests/gpu/gpu_job.hpp"

namespace cuprofile::test {
namespace {

std::uint64_t hex(const std::string& cell) { return std::stoull(cell, nullptr, 16); }

TEST_SUITE("alone" * doctest::skip(no_gpu())) {
  TEST_CASE("gputime is that of a kernel that spins for a known time") {
    const GpuJob job;
    CHECK(job.run(scenario("spin", 20'000)).err == "");
    REQUIRE(job.log().size() == 3);
    for (const auto& row : job.log().rows) {
      CHECK(number(row.at("gputime")) == doctest::Approx(20'000).epsilon(0.002));
      CHECK(number(row.at("cputime")) > 0);
    }
  }

  TEST_CASE("kernels overlap without counters") {
    const GpuJob job("gpuendtimestamp");
    job.run(scenario("two_streams"));
    const Log log = job.log();
    REQUIRE(log.size() == 2);
    CHECK(hex(log.rows[1].at("gpustarttimestamp")) < hex(log.rows[0].at("gpuendtimestamp")));
  }

  TEST_CASE("graphs in start and stop windows have true times, with and without counters") {
    for (const std::string& counters :
         {std::string(), std::string("instructions"), std::string("warp_serialize")}) {
      INFO(counters);
      const GpuJob job("enableonstart 0;" + counters);
      job.run(scenario("graph_windows", counters.empty() ? 0 : 1));
      const Log log = job.log();
      const Table nodes = counters.empty() ? Table(log) : log.where(counters, "");
      CHECK(log.size() == (counters.empty() ? 30 : 40));
      CHECK(nodes.size() == 30);
      CHECK(nodes.where("cputime", "0.000").size() == 20);
      for (const std::string& time : nodes.column("gputime"))
        CHECK(number(time) == doctest::Approx(102).epsilon(0.04));
    }
  }

  TEST_CASE("trace windows hold whole graphs and lose nothing, with and without counters") {
    for (const std::string counters : {"", "instructions;countersample 50"}) {
      INFO(counters);
      GpuJob job("tracesample 40;" + counters);
      job.set("CUPROFILE_TEST_TIME_SCALE", "0.1").run(scenario("steps_with_graph", 4));
      const Log log = job.log();
      CHECK(log.notes.total("lost") == 0);
      CHECK(log.notes["cut_off"] == "null");
      CHECK(log.notes.number("trace_sample.whole_rows") < log.size());
      CHECK(read_table(job.path("app.csv.windows.csv")).size() >= 2);
      CHECK(log.where("method", "empty").size() % 20 == 0);
      const Table spins = log.where("method", "spin");
      CHECK(log.where("method", "empty").size() / 20 == doctest::Approx(spins.size()).epsilon(0.01));
      if (counters.empty()) continue;
      CHECK(spins.where("instructions", "0").size() == 0);
      CHECK(log.notes.number("counted") == doctest::Approx(spins.size() / 50.0).epsilon(0.1));
    }
  }

  TEST_CASE("trace windows open and close beside threads that are busy with memsets") {
    GpuJob job("tracesample 50");
    MESSAGE(job.set("CUPROFILE_TEST_TIME_SCALE", "0.2").run(scenario("busy_calls", 8)).out);
    CHECK(read_table(job.path("app.csv.windows.csv")).size() >= 4);
    const Notes notes(job.path("app.csv.yaml"));
    CHECK(notes["cut_off"] == "null");
    // A switch that CUPTI survives can still cost it tens of thousands of records.
    CHECK(notes.total("lost") < 100);
  }

  TEST_CASE("sampling leaves the other launches true times and empty cells") {
    const GpuJob job(coalescing + ";countersample 10");
    job.run(scenario("strided", 100));
    const Log log = job.log();
    REQUIRE(log.size() == 100);
    for (std::size_t i = 0; i < 100; ++i)
      CHECK(log.column("gld_incoherent")[i] == (i % 10 == 0 ? "229376" : ""));

    const GpuJob timed;
    timed.run(scenario("strided", 100));
    const auto median = [](const Table& table) {
      std::vector<double> times;
      for (const std::string& time : table.column("gputime")) times.push_back(number(time));
      std::sort(times.begin(), times.end());
      return times.at(times.size() / 2);
    };
    CHECK(median(log.where("gld_incoherent", "")) == doctest::Approx(median(timed.log())).epsilon(0.1));
  }

  TEST_CASE("memory stays flat while counting") {
    const auto check_flat = [](const std::string& options, long launches, long most_host_kib) {
      const GpuJob job(options);
      const std::string out = job.run(scenario("strided", launches)).out;
      INFO(options, "\n", out);
      CHECK(memory_at(out, "end").host_kib - memory_at(out, "halfway").host_kib < most_host_kib);
      CHECK(memory_at(out, "end").device_kib == memory_at(out, "halfway").device_kib);
      const Notes notes(job.path("app.csv.yaml"));
      CHECK(notes.number("rows") == launches);
      return notes.number("uncounted.memory");
    };
    CHECK(check_flat(coalescing, 30'000, 2048) == 0);
    // Once the allowance is spent, launches come at full speed, and the queues vary by some megabytes.
    CHECK(check_flat(coalescing + ";countersample 2;countermemory 8M", 300'000, 16'384) > 0);
  }

  TEST_CASE("with the device's memory full, rows and losses add up") {
    const GpuJob job;
    job.run(scenario("device_memory_full", 400'000));
    const Log log = job.log();
    MESSAGE("rows ", log.size(), ", lost ", log.notes.total("lost"));
    CHECK(log.rows_and_lost() == 400'001);
  }
}

TEST_SUITE("long" * doctest::skip(no_gpu())) {
  TEST_CASE("30 million graph nodes") {
    const char* fewer = std::getenv("CUPROFILE_TEST_GRAPH_NODES");
    const long nodes = fewer != nullptr ? std::stol(fewer) : 30'000'000;
    const GpuJob job("maxlogsize off");
    const std::string out = job.run(scenario("graph_nodes", nodes), std::chrono::seconds(300)).out;
    MESSAGE(out);
    CHECK(memory_at(out, "end").host_kib - memory_at(out, "early").host_kib < 32 * 1024);
    CHECK(memory_at(out, "end").device_kib == memory_at(out, "early").device_kib);
    const Notes notes(job.path("app.csv.yaml"));
    CHECK(notes.number("rows") == nodes);
    CHECK(notes.total("lost") + notes.total("absent") == 0);
  }
}

}  // namespace
}  // namespace cuprofile::test
