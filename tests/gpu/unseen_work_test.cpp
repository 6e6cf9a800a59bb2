// Work that SASS metrics do not see: it is never logged as 0, nor as another kernel's.

#include "tests/gpu/probes.hpp"

namespace cuprofile::test {
namespace {

bool lacks_tma() {
  return no_gpu() || number(run({"nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"}).out) < 9;
}

Log with_device_launch(const std::string& options, bool child_first) {
  const GpuJob job(options);
  job.run({in_build("tests/gpu/gpu_device_launch"), "device_launch", child_first ? "1" : "0"});
  return job.log();
}

TEST_SUITE("shared" * doctest::skip(no_gpu())) {
  TEST_CASE(
      "a kernel that launches another is timed and not counted, whether that other was counted before or "
      "not") {
    const Log unseen = with_device_launch(coalescing, false);
    const Log seen = with_device_launch(coalescing, true);
    check_probe(seen, "child", {1});
    for (const Log& log : {unseen, seen}) {
      INFO(log.text);
      CHECK(log.where("method", "parent").column("gst_coherent") == Strings{""});
      CHECK(log.notes["uncounted.device_launch"] == "1");
      check_probe(log, "after", {5, 6});
      CHECK(log.notes["device_launches"] == "true");
    }
  }

  TEST_CASE("the notes of a timed run say whether the device can launch kernels") {
    CHECK(with_device_launch("", false).notes["device_launches"] == "true");
    const GpuJob plain;
    plain.run({in_build("tests/gpu/gpu_linked"), "all_files", "1"});
    CHECK(plain.log().notes["device_launches"] != "true");
  }

  TEST_CASE("a launch that copies by TMA has no count of coherent sectors" * doctest::skip(lacks_tma())) {
    const GpuJob job(coalescing);
    job.run(scenario("tma"));
    const Log log = job.log();
    for (const char* kernel : {"bulk_copy", "tensor_copy"}) {
      INFO(log.text);
      CHECK(log.where("method", kernel).column("gld_coherent") == Strings{""});
      CHECK(log.where("method", kernel).column("gst_coherent") == Strings{""});
      CHECK(cell(log, kernel, "gld_incoherent") == "0");
      CHECK(cell(log, kernel, "gst_incoherent") == "0");
    }
    CHECK(log.notes.total("absent") > 0);
    check_probes_around(log);
  }
}

}  // namespace
}  // namespace cuprofile::test
