// sourcelines, apitrace and nvtx.
#include <algorithm>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

#if __has_include(<nvtx3/nvToolsExt.h>)
constexpr bool lacks_nvtx = false;
#else
constexpr bool lacks_nvtx = true;
#endif

}  // namespace

TEST_CASE("source lines add up to the rows, and name the strided load") {
  Job job("sourcelines;gld_coherent;gld_incoherent;gst_coherent;countersample 2");
  job.run("launch strided lineinfo n=3; launch plain");
  const Table lines = read_table(job.path("app.csv.lines.csv"));
  CHECK(lines.columns == Strings{"method", "file", "line", "function", "address", "gld_coherent",
                                 "gld_incoherent", "gst_coherent"});
  const Table worst = lines.where("gld_incoherent", "458752");
  CHECK(worst.column("file") == Strings{"/src/kernels.cu"});
  CHECK(worst.column("line") == Strings{"11"});
  const Table without_lines = lines.where("method", "plain").where("gld_coherent", "32768");
  CHECK(without_lines.column("file") == Strings{""});
  CHECK(without_lines.column("function") == Strings{"plain"});
  CHECK(std::stoi(without_lines.column("address").at(0), nullptr, 16) == 16);
  for (const char* kernel : {"strided", "plain"}) {
    for (const char* counter : {"gld_coherent", "gld_incoherent", "gst_coherent"}) {
      CHECK(lines.where("method", kernel).sum(counter) == job.log().where("method", kernel).sum(counter));
    }
  }
}

TEST_CASE("constant memory's half of warp_serialize stands on a line of its own") {
  Job job("sourcelines;warp_serialize");
  job.run("launch banks_constant lineinfo");
  const Table lines = read_table(job.path("app.csv.lines.csv"));
  CHECK(lines.where("file", "").column("warp_serialize") == Strings{"253952"});
  CHECK(lines.sum("warp_serialize") == job.log().sum("warp_serialize"));
}

TEST_CASE("source lines have every counted launch, also one whose row came past the size limit") {
  Job job("sourcelines;gld_coherent;maxlogsize 1K");
  job.run("launch k lineinfo n=100");
  CHECK(job.log().size() < 100);
  CHECK(read_table(job.path("app.csv.lines.csv")).sum("gld_coherent") > job.log().sum("gld_coherent"));
}

TEST_CASE("apitrace lists the application's calls, each once, and none of the shim's") {
  Job job("apitrace");
  SUBCASE("timings") {}
  SUBCASE("counters") { job.set("CUPROFILE_OPTIONS", "apitrace;gld_coherent"); }
  const auto process = job.start("launch a via=runtime n=3; launch b us=30000; sleep 600; sync; copy DtoH");
  const std::string thread = std::to_string(process->pid());
  finish(*process);
  const Table calls = read_table(job.path("app.csv.api.csv"));
  CHECK(calls.columns == Strings{"start", "duration", "thread", "name"});
  Strings names = calls.column("name");
  std::sort(names.begin(), names.end());
  CHECK(names == Strings{"cuCtxSetCurrent", "cuCtxSynchronize", "cuDevicePrimaryCtxRetain", "cuLaunchKernel",
                         "cuMemcpyDtoH", "cuModuleGetFunction", "cuModuleGetFunction", "cuModuleLoadData",
                         "cuModuleLoadData", "cudaLaunchKernel", "cudaLaunchKernel", "cudaLaunchKernel"});
  CHECK(calls.where("thread", thread).size() == calls.size());

  const Table copy = calls.where("name", "cuMemcpyDtoH");
  const long long on_gpu = std::stoll(job.log().column("gpustarttimestamp").at(4), nullptr, 16);
  CHECK(copy.sum("start") <= on_gpu);
  CHECK(copy.sum("start") + copy.sum("duration") >= on_gpu);
}

TEST_CASE("an NVTX range owns the work that its thread issued" * doctest::skip(lacks_nvtx)) {
  Job job("nvtx");
  std::string script =
      "range step,1 { launch a us=10; range inner { launch b us=30000; memset }; threads 1 { launch other } "
      "};"
      "launch outside; range idle { }";
  SUBCASE("named in NVTX_INJECTION64_PATH, before CUDA starts") {
    job.set("NVTX_INJECTION64_PATH", shim_library);
  }
  SUBCASE("injected only") { script = "init;" + script; }
  CHECK(job.run(script) == Strings{});
  const Table ranges = read_table(job.path("app.csv.nvtx.csv"));
  CHECK(ranges.columns == Strings{"start", "duration", "thread", "depth", "rows", "gputime", "slowedrows",
                                  "slowedgputime", "name"});
  CHECK(ranges.size() == 3);
  const auto summary = [&](const char* name) {
    auto row = ranges.where("name", name).rows.at(0);
    return Strings{row["depth"], row["rows"], row["gputime"]};
  };
  CHECK(summary("step%2C1") == Strings{"0", "3", "30012000"});
  CHECK(summary("inner") == Strings{"1", "2", "30002000"});
  CHECK(summary("idle") == Strings{"0", "0", "0"});
}

TEST_CASE("a range sums slowed rows apart" * doctest::skip(lacks_nvtx)) {
  Job job("nvtx;gld_coherent;countersample 4");
  job.run("init; range step { launch k n=4 }");
  const Table ranges = read_table(job.path("app.csv.nvtx.csv"));
  CHECK(ranges.sum("rows") == 3);
  CHECK(ranges.sum("gputime") == 15000);
  CHECK(ranges.sum("slowedrows") == 1);
  CHECK(ranges.sum("slowedgputime") == 50000);
}

TEST_CASE("without the config lines there is no file beside the notes" * doctest::skip(lacks_nvtx)) {
  Job job("gld_coherent;sourcelines;apitrace;nvtx");
  job.set("NVTX_INJECTION64_PATH", shim_library).run("range r { launch k }");
  CHECK(job.files() ==
        Strings{"app.csv", "app.csv.api.csv", "app.csv.lines.csv", "app.csv.nvtx.csv", "app.csv.yaml"});
  // An earlier run's files would pass for this one's.
  job.unset("CUPROFILE_OPTIONS").run("range r { launch k }");
  CHECK(job.files() == Strings{"app.csv", "app.csv.yaml"});
}
