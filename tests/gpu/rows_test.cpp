// Which rows a program gives, and what stands in them.

#include <algorithm>
#include <cmath>

#include "tests/gpu/gpu_job.hpp"

namespace cuprofile::test {
namespace {

TEST_SUITE("shared" * doctest::skip(no_gpu())) {
  TEST_CASE("every launch call gives a row with counters, and a failed launch none") {
    const GpuJob job(coalescing);
    CHECK(job.run(scenario("launch_calls")).out == job.run_bare(scenario("launch_calls")).out);
    CHECK(job.log().column("gld_incoherent") == Strings{"28", "28", "28", "28", "28"});
    CHECK(job.log().notes.total("lost") + job.log().notes.total("absent") == 0);
  }

  TEST_CASE("copies and memsets") {
    const GpuJob job("memtransfersize;memtransferdir;memtransferhostmemtype");
    job.run(scenario("copies"));
    const Log log = job.log();
    CHECK(log.methods() ==
          Strings{"memcpyHtoD", "memcpyHtoDasync", "memcpyDtoH", "memcpyDtoDasync", "memset", "memcpyHtoA"});
    CHECK(log.column("memtransfersize") == Strings{"100", "200", "300", "400", "500", "256"});
    CHECK(log.column("memtransferdir") == Strings{"1", "1", "2", "3", "", "1"});
    CHECK(log.column("memtransferhostmemtype") == Strings{"0", "1", "1", "2", "", "0"});
  }

  TEST_CASE("occupancy is what the occupancy API says, with and without counters") {
    for (const std::string& options : {std::string(), coalescing}) {
      const GpuJob job(options);
      const Strings expected = lines_of(job.run(scenario("occupancy")).out);
      CHECK(expected.size() == 39);
      CHECK(job.log().column("occupancy") == expected);
    }
  }

  TEST_CASE("a preloaded shim works too") {
    GpuJob job("instructions");
    job.set("CUDA_INJECTION64_PATH", "").set("LD_PRELOAD", in_build("lib/libcuprofile.so"));
    job.run(scenario("spin", 1));
    CHECK(job.log().notes.number("counted") == 3);
  }

  TEST_CASE("eight threads lose no row, mix no counts, and keep each stream in order") {
    for (const std::string& options : {std::string(), coalescing, coalescing + ";countersample 3"}) {
      INFO(options);
      const GpuJob job(options);
      job.run(scenario("threads", 400));
      const Log log = job.log();
      CHECK(log.size() == 8 * 600);
      CHECK(log.where("gld_incoherent", "28").size() == log.notes.number("counted"));
      if (options == coalescing) CHECK(log.notes.number("counted") == 8 * 400);
      std::map<std::string, Strings> starts;
      for (const auto& row : log.rows) starts[row.at("streamid")].push_back(row.at("gpustarttimestamp"));
      CHECK(starts.size() == 9);
      for (const auto& [stream, times] : starts) CHECK(std::is_sorted(times.begin(), times.end()));
    }
  }

  TEST_CASE("a capture succeeds while another thread launches with counters") {
    const GpuJob job(coalescing);
    const long launches = std::stol(job.run(scenario("capture_beside_launches")).out);
    const Log log = job.log();
    CHECK(log.where("method", "small_strided").size() == launches);
    CHECK(log.rows_and_lost() == launches);
    CHECK(log.notes.number("uncounted.capture") > 0);
    CHECK(log.where("gld_incoherent", "28").size() == log.notes.number("counted"));
  }

  TEST_CASE("launches that only just fit are not harmed by counting") {
    const GpuJob job("counterlimit 9;instructions;branch;shared_serialize;" + coalescing);
    job.run(scenario("at_the_limits"));
    CHECK(job.log().methods() == Strings{"all_registers", "whole_grid"});
    CHECK(cell(job.log(), "all_registers", "gld_coherent") == std::to_string(4 * 32 * 56 * 4));
  }

  TEST_CASE("a kernel's fault reaches the application as without the shim") {
    for (const std::string& options : {std::string(), coalescing}) {
      const GpuJob job(options);
      CHECK(job.run(scenario("illegal_address")).out == "cudaErrorIllegalAddress\n");
      CHECK(job.log().rows_and_lost() == 2);
    }
  }

  TEST_CASE("source lines add up to the rows, and the top one is the strided load") {
    const GpuJob job(coalescing + ";sourcelines");
    job.run({in_build("examples/coalescing"), "bad"});
    const Table lines = read_table(job.path("app.csv.lines.csv"));
    for (const char* counter : {"gld_coherent", "gld_incoherent", "gst_coherent", "gst_incoherent"}) {
      CHECK(lines.sum(counter) == job.log().sum(counter));
    }
    const Table top = lines.where("gld_incoherent", std::to_string(lines.sum("gld_incoherent")));
    REQUIRE(top.size() == 1);
    CHECK(top.rows[0].at("file").ends_with("coalescing.cu"));
    const std::filesystem::path source = in_checkout("examples/coalescing.cu");
    CHECK(has(lines_of(read_file(source)).at(std::stoul(top.rows[0].at("line")) - 1), "particles[i].mass"));
  }

  TEST_CASE("API calls and NVTX ranges") {
    GpuJob job("apitrace;nvtx");
    job.set("NVTX_INJECTION64_PATH", in_build("lib/libcuprofile.so"));
    CHECK(job.run(scenario("ranges")).err == "");
    const Table calls = read_table(job.path("app.csv.api.csv"));
    CHECK(calls.where("name", "cudaLaunchKernel").size() == 2);
    CHECK(calls.where("name", "cudaDeviceSynchronize").column("thread") == Strings{job.log().notes["pid"]});
    const Table ranges = read_table(job.path("app.csv.nvtx.csv"));
    CHECK(ranges.where("name", "before CUDA").column("rows") == Strings{"2"});
    CHECK(ranges.where("name", "inner").column("depth") == Strings{"1"});
    CHECK(ranges.where("name", "inner").sum("gputime") ==
          std::llround(1000 * number(job.log().column("gputime").at(1))));
  }
}

}  // namespace
}  // namespace cuprofile::test
