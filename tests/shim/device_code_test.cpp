// Kernels as real programs have them: several to a file, with device functions, bulk copies and launches of
// their own.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

TEST_CASE("kernels of one module have their own source lines") {
  Job job("gld_coherent;sourcelines");
  job.run("launch above module=m lineinfo; launch below module=m lineinfo");
  const Table lines = read_table(job.path("app.csv.lines.csv"));
  CHECK(lines.where("method", "above").column("line") == Strings{"11"});
  CHECK(lines.where("method", "below").column("line") == Strings{"111"});
}

TEST_CASE("kernels that share a device function each have its counts") {
  Job job("gld_incoherent");
  job.run("launch caller_a grid=1 n=2; launch caller_b grid=2; launch plain; launch caller_a grid=3");
  CHECK(job.log().column("gld_incoherent") == Strings{"224", "224", "448", "0", "672"});
}

TEST_CASE("a kernel that launches others is not counted, and the notes say that some kernels are not seen") {
  for (const char* options : {"", "gld_coherent", "active_cycles"}) {
    CAPTURE(options);
    Job job(options);
    job.run("launch child; launch parent n=2");
    const Log log = job.log();
    CHECK(log.where("method", "parent").column("gputime") == Strings{"5.000", "5.000"});
    CHECK(log.notes["device_launches"] == "true");
    CHECK(log.notes.number("uncounted.device_launch") == (*options != '\0' ? 2 : 0));
  }
  Job job;
  job.run("launch child");
  CHECK(job.log().notes["device_launches"] == "false");
}

TEST_CASE("sectors that leave out bulk copies are absent") {
  Job job(coalescing);
  job.run("launch bulk_strided; launch k");
  const Log log = job.log();
  CHECK(log.column("gld_coherent") == Strings{"", "32768"});
  CHECK(log.column("gst_coherent") == Strings{"", "32768"});
  CHECK(log.column("gld_incoherent") == Strings{"229376", "0"});
  CHECK(log.notes["absent.bulk_copy"] == "2");
  CHECK(log.notes.total("absent") == 2);
}

TEST_CASE("a kernel for which bulk copies leave no count at all is only timed from then on") {
  Job job("gld_coherent");
  job.run("launch bulk n=4");
  CHECK(job.log().column("gputime") == Strings{"5.000", "5.000", "5.000"});
  CHECK(job.log().notes["uncounted.bulk_copy"] == "3");
  CHECK(job.log().notes["lost.counting_failed"] == "1");
}

TEST_CASE("the body of a conditional node has rows while profiling is on, and only then") {
  Job job("enableonstart 0");
  job.run(
      "capture stream=s { launch head stream=s; launch body conditional stream=s n=5 };"
      "replay; sync; profiler start; replay; sync; profiler stop; replay; sync");
  CHECK(job.log().methods() == Strings{"head", "body", "body", "body", "body", "body"});
  CHECK(job.log().notes.total("lost") == 0);
}

TEST_CASE("a graph without work for the GPU is not unfinished") {
  Job job;
  job.run("launch k; capture stream=s { }; replay n=3; sync; sleep 300");
  CHECK(job.log().notes["unfinished"] == "null");
  CHECK(job.log().notes.total("lost") == 0);
}

TEST_CASE("after a dropped record, the kernel that hangs is the one that is named") {
  Job job;
  const auto process =
      job.fail("record#1").start("launch dropped; sync; launch fine; launch hangs wait=1; sync");
  CHECK(eventually([&] { return job.log().notes["unfinished.method"] == "hangs"; }));
  CHECK(job.log().notes["lost.dropped_by_cupti"] == "1");
}

TEST_CASE("a CUPTI that is newer than the driver traces and counts") {
  Job job("gld_coherent;warp_serialize");
  const Strings said = job.use_fakes("driver", "cupti13_2").run("launch k; copy DtoH");
  CHECK(job.log().column("gld_coherent") == Strings{"32768", ""});
  CHECK(job.log().column("shared_serialize") == Strings{"0", ""});
  CHECK(said_once(said, "newer than the driver"));
}

TEST_CASE("a CUPTI that is newer than the driver reads hardware counters over the launch call") {
  Job job("active_cycles;elapsed_cycles_sm");
  const Strings said = job.use_fakes("driver", "cupti13_2").run("launch k");
  CHECK(Notes(job.path("app.csv.yaml"))["counted"] == "1");
  CHECK(said_once(said, "would count the time around the kernel"));
}

TEST_CASE("the names that CUPTI copies for each count are freed, or bounded" * doctest::skip(is_sanitized)) {
  const std::string script = "launch " + std::string(100'000, 'k') + " us=1 n=800; status VmHWM";
  const auto peak_mib = [](const Outcome& outcome) {
    return std::stol(outcome.out.substr(outcome.out.find(':') + 1)) / 1024;
  };
  Job job(std::string(coalescing) + ";maxlogsize off");
  SUBCASE("freed") {
    CHECK(peak_mib(job.use_fakes("driver", "cupti13_2").attempt(script)) < 200);
    CHECK(Notes(job.path("app.csv.yaml"))["counted"] == "800");
  }
  SUBCASE("bounded") {
    CHECK(has(job.use_fakes("driver", "cupti_untried").attempt(script).err, "keeps host memory"));
    CHECK(Notes(job.path("app.csv.yaml"))["rows"] == "800");
  }
}
