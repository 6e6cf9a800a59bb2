// A log named *.gz.
#include <csignal>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;
namespace fs = std::filesystem;

namespace {

/// What gzip makes of the log, which must end with a whole member.
Log unpacked(const Job& job, const std::string& name = "app.csv.gz") {
  const Outcome outcome = run({"gzip", "-dc", job.path(name)});
  CHECK(outcome.err == "");
  write_file(job.path("unpacked"), outcome.out);
  write_file(job.path("unpacked.yaml"), read_file(job.path(name + ".yaml")));
  return job.log("unpacked");
}

}  // namespace

TEST_CASE("suffixes go before .csv.gz, and the files beside the log stay plain") {
  Job job("apitrace");
  job.as_rank(3).set("CUDA_PROFILE_LOG", "app.csv.gz").run("launch a n=30000; create; launch b");
  CHECK(job.files() == Strings{"app.rank3.csv.gz", "app.rank3.csv.gz.api.csv", "app.rank3.csv.gz.yaml",
                               "app.rank3.ctx1.csv.gz", "app.rank3.ctx1.csv.gz.yaml"});
  CHECK(read_file(job.path("app.rank3.csv.gz.api.csv")).starts_with("start,"));
  const Log log = unpacked(job, "app.rank3.csv.gz");
  CHECK(log.size() == 30000);
  CHECK(log.notes["rows"] == "30000");
}

TEST_CASE("gzip reads the log while it grows, and after a kill") {
  Job job;
  const auto process =
      job.set("CUDA_PROFILE_LOG", "app.csv.gz").start("launch a; await go; launch b; await never");
  const auto holds = [&](const std::string& row) {
    return eventually([&] { return has(run({"gzip", "-dc", job.path("app.csv.gz")}).out, row); });
  };
  REQUIRE(holds("\na,"));
  job.touch("go");
  REQUIRE(holds("\nb,"));
  kill(process->pid(), SIGKILL);
  finish(*process);
  CHECK(unpacked(job).methods() == Strings{"a", "b"});
}

TEST_CASE("maxlogsize counts bytes on disk, and a full disk leaves whole members") {
  Job job;
  job.set("CUDA_PROFILE_LOG", "app.csv.gz");
  SUBCASE("maxlogsize") {
    job.set("CUPROFILE_OPTIONS", "maxlogsize 16K").run("launch k n=20000");
    CHECK(fs::file_size(job.path("app.csv.gz")) > 16000);
    CHECK(unpacked(job).text.size() > 2 * 16384);
  }
  SUBCASE("a full disk") { job.run("launch k; sync; filelimit 16384; launch k n=19999"); }
  CHECK(fs::file_size(job.path("app.csv.gz")) <= 16384);
  const Log log = unpacked(job);
  CHECK(log.size() == log.notes.number("rows"));
  CHECK(log.size() + log.notes.total("lost") == 20000);
}
