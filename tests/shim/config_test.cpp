// What a config does to a run. tests/unit has the parser's details.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

const std::string plain_columns = "method,gputime,cputime,occupancy,streamid,gpustarttimestamp";

Job& with_config(Job& job, const std::string& bytes) {
  write_file(job.path("my.cfg"), bytes);
  return job.set("CUDA_PROFILE_CONFIG", "my.cfg");
}

}  // namespace

TEST_CASE("a rejected entry gives the old warning, one message and no column") {
  Job job;
  const Strings messages = with_config(job, "gridsize\ndynmemperblock\n").run("launch k");
  CHECK(job.log().warnings ==
        Strings{"NV_Warning: Ignoring the invalid profiler config option: dynmemperblock"});
  CHECK(job.log().header.back() ==
        "method,gputime,cputime,gridsizeX,gridsizeY,occupancy,streamid,gpustarttimestamp");
  CHECK(job.log().size() == 1);
  CHECK(messages.size() == 1);
  CHECK(said_once(messages, "my.cfg:2"));
  CHECK(said_once(messages, "dynsmemperblock"));
}

TEST_CASE("a rejected entry is said once for the job, and stands in every log") {
  Job job("nonsense");
  CHECK(job.as_rank(0).run("launch k; create; launch k").size() == 1);
  CHECK(job.as_rank(1).run("launch k") == Strings{});
  CHECK(job.logs().size() == 3);
  for (const std::string& name : job.logs()) {
    CHECK(job.log(name).warnings.size() == 1);
    CHECK(job.log(name).notes.says("nonsense"));
  }
}

TEST_CASE("a config that cannot be read gives one message, and timings go on") {
  Job job;
  std::string path = "missing.cfg";
  SUBCASE("missing") {}
  SUBCASE("a directory") { path = job.path(); }
  SUBCASE("endless") { path = "/dev/zero"; }
  SUBCASE("over 1 MiB") { write_file(job.path(path), std::string(1 << 21, '\n')); }
  const Strings messages = job.set("CUDA_PROFILE_CONFIG", path).run("launch k");
  CHECK(messages.size() == 1);
  CHECK(said_once(messages, path));
  CHECK(job.log().header.back() == plain_columns);
  CHECK(job.log().size() == 1);
}

TEST_CASE("configs as people save them give the clean file's columns") {
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("regperthread\r\ncta_launched\r\n")) utf16 += {c, '\0'};
  for (const std::string& bytes :
       Strings{"\xef\xbb\xbf RegPerThread # why\r\n\r\ncta_launched", "regperthread\rcta_launched\r",
               "regperthread,\xc2\xa0"
               "cta_launched regperthread\n",
               utf16}) {
    Job job("strict");
    CHECK(with_config(job, bytes).run("launch k") == Strings{});
    CHECK(job.log().header.back() == "method,gputime,cputime,regperthread,occupancy,cta_launched");
  }
}

TEST_CASE("without glibc's converter a UTF-16 config is refused, and timings go on") {
  Job job;
  write_file(job.path("gconv-modules"), "module UTF-16// INTERNAL absent 1\n");
  with_config(job, std::string("\xff\xfe#\0", 4)).set("GCONV_PATH", job.path());
  CHECK(said_once(job.run("launch k"), "iconv cannot convert here; save it as UTF-8"));
  CHECK(job.log().size() == 1);
}

TEST_CASE("/dev/null and a pipe are configs") {
  Job job;
  CHECK(job.set("CUDA_PROFILE_CONFIG", "/dev/null").run("launch k") == Strings{});
  CHECK(job.log().header.back() == plain_columns);

  preload_sanitizer(job);
  job.set("CUDA_PROFILE_CONFIG", "/dev/stdin");
  CHECK(
      run({"sh", "-c", "echo regperthread | \"$0\" 'launch k'", fake_app}, job.variables(), job.path()).err ==
      "");
  CHECK(job.log().column("regperthread") == Strings{"16"});
}

TEST_CASE("CUPROFILE_OPTIONS comes after the file") {
  Job job("profilelogformat csv;strict 0");
  job.unset("CUDA_PROFILE_CSV");
  with_config(job, "profilelogformat KVP\nstrict\ncountermodeaggregate\nconckerneltrace\nlocalblocksize\n");
  CHECK(job.run("launch k") == Strings{});
  CHECK(job.log().header.back() == plain_columns);
}

TEST_CASE("the ready configs are accepted whole") {
  int configs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("configs"))) {
    if (entry.path().extension() != ".cfg") continue;
    CAPTURE(entry.path());
    ++configs;
    Job job;
    job.set("CUDA_PROFILE_CONFIG", entry.path()).run("launch k");
    CHECK(job.log().warnings == Strings{});
    CHECK(job.log().size() == 1);
  }
  CHECK(configs >= 4);
}

TEST_CASE("cudaProfilerStop pauses, and enableonstart 0 waits for cudaProfilerStart") {
  const std::string script =
      "launch a us=20000; profiler start; launch b us=20000; memset; profiler stop; launch c; copy HtoD;"
      "profiler stop; profiler start; profiler start; launch d; profiler stop; launch e";
  for (const std::string counters : {"", "gld_coherent;"}) {
    CAPTURE(counters);
    Job job(counters);
    job.run(script);
    CHECK(job.log().methods() == Strings{"a", "b", "memset", "d"});
    job.set("CUPROFILE_OPTIONS", counters + "enableonstart 0").run(script);
    CHECK(job.log().methods() == Strings{"b", "memset", "d"});
    CHECK(job.log().notes.total("lost") == 0);
    if (!counters.empty()) CHECK(job.log().column("gld_coherent") == Strings{"32768", "", "32768"});
  }
}

TEST_CASE("while profiling is paused, nothing is instrumented or serialized") {
  Job job("gld_coherent");
  job.run("launch k; profiler stop; launch waiter stream=a wait=1; launch raiser stream=b raise=1; sync");
  CHECK(job.log().methods() == Strings{"k"});
}

TEST_CASE("`devices` leaves the other GPUs out") {
  Job job("devices 1;gld_coherent");
  job.set("FAKE_DEVICES", "2").run("device 0; launch a; copy HtoD; device 1; launch b; device 0; launch c");
  CHECK(job.logs() == Strings{"app.csv"});
  CHECK(job.log().methods() == Strings{"b"});
  CHECK(job.log().column("gld_coherent") == Strings{"32768"});
  CHECK(job.log().notes.total("lost") == 0);
}
