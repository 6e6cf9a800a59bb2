// The log's two formats, its columns, and the notes.
#include <chrono>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

/// In reverse, which must make no difference.
const std::string every_column =
    "memtransferhostmemtype;memtransferdir;memtransfersize;cta_launched;cacheconfigrequested;"
    "cacheconfigexecuted;streamid;regperthread;stasmemperblock;dynsmemperblock;threadblocksize;gridsize3d;"
    "gpuendtimestamp;gpustarttimestamp;timestamp";

constexpr const char* shaped_launch =
    "launch _Z1kv ns=12345 grid=8,4,2 block=16,8,2 dynamic=512 static=256 regs=64 cache=2 stream=s; sync;";

bool is_time(const std::string& cell) {
  return cell.find_first_not_of("0123456789.") == std::string::npos && cell.size() > 4 &&
         cell.find('.') == cell.size() - 4;
}

long long unix_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

TEST_CASE("a CSV has the old header, and the two columns that the Visual Profiler needs") {
  Job job;
  job.run("launch _Z1kv us=7");
  const Log log = job.log();
  CHECK(log.header == Strings{"# CUDA_PROFILE_LOG_VERSION 2.0", "# CUDA_DEVICE 0 Fake H100",
                              "# CUDA_CONTEXT 1", "# CUDA_PROFILE_CSV 1",
                              "# TIMESTAMPFACTOR 0000000000000000",
                              "method,gputime,cputime,occupancy,streamid,gpustarttimestamp"});
  auto row = log.rows.at(0);
  CHECK(log.lines == Strings{"_Z1kv,7.000," + row["cputime"] + ",1.000,7," + row["gpustarttimestamp"]});
  CHECK(is_time(row["cputime"]));
}

TEST_CASE("strict has only the old columns, and drops trailing commas") {
  Job job("strict");
  job.run("copy HtoD");
  const Log log = job.log();
  CHECK(log.header.back() == "method,gputime,cputime,occupancy");
  CHECK(log.lines == Strings{"memcpyHtoD,2.000," + log.column("cputime").at(0)});
}

TEST_CASE("every column in CSV") {
  Job job(every_column);
  const long long before = unix_ns();
  CHECK(job.run(std::string(shaped_launch) + "copy DtoH pinned bytes=5000000000") == Strings{});
  const Log log = job.log();
  CHECK(log.header.back() ==
        "timestamp,gpustarttimestamp,gpuendtimestamp,method,gputime,cputime,gridsizeX,gridsizeY,gridsizeZ,"
        "threadblocksizeX,threadblocksizeY,threadblocksizeZ,dynsmemperblock,stasmemperblock,regperthread,"
        "occupancy,streamid,cacheconfigexecuted,cacheconfigrequested,cta_launched,memtransfersize,"
        "memtransferdir,memtransferhostmemtype");
  REQUIRE(log.size() == 2);
  const Strings cputimes = log.column("cputime");
  CHECK(log.lines[0].substr(log.lines[0].find("_Z")) ==
        "_Z1kv,12.345," + cputimes[0] + ",8,4,2,16,8,2,512,256,64,0.500,13,0,2,64");
  CHECK(log.lines[1].substr(log.lines[1].find("mem")) ==
        "memcpyDtoH,2.000," + cputimes[1] + ",,,,,,,,,,,7,,,,5000000000,2,1");

  auto kernel = log.rows[0];
  const long long start = std::stoll(kernel["gpustarttimestamp"], nullptr, 16);
  CHECK(kernel["gpustarttimestamp"].size() == 16);
  CHECK(std::stoll(kernel["gpuendtimestamp"], nullptr, 16) - start == 12345);
  CHECK(start > before);
  CHECK(start < unix_ns());
  CHECK(is_time(kernel["timestamp"]));
  CHECK(std::stod(kernel["timestamp"]) < std::stod(log.rows[1].at("timestamp")));
  CHECK(1000 * std::stod(kernel["timestamp"]) < static_cast<double>(unix_ns() - before));
}

TEST_CASE("every column in key=value, chosen by the config over the variable") {
  Job job(every_column + ";profilelogformat KVP");
  job.run(std::string(shaped_launch) + "copy HtoD");
  const Log log = job.log();
  CHECK(log.header.size() == 5);
  REQUIRE(log.size() == 2);
  const Strings cputimes = log.column("cputime");
  CHECK(log.lines[0].substr(log.lines[0].find("method")) ==
        "method=[ _Z1kv ] gputime=[ 12.345 ] cputime=[ " + cputimes[0] +
            " ] gridsize=[ 8, 4, 2 ] threadblocksize=[ 16, 8, 2 ] dynsmemperblock=[ 512 ] "
            "stasmemperblock=[ 256 ] regperthread=[ 64 ] occupancy=[ 0.500 ] streamid=[ 13 ] "
            "cacheconfigrequested=[ 2 ]cacheconfigexecuted=[ 0 ]cta_launched=[ 64 ] ");
  CHECK(log.lines[1].substr(log.lines[1].find("method")) ==
        "method=[ memcpyHtoD ] gputime=[ 2.000 ] cputime=[ " + cputimes[1] +
            " ] streamid=[ 7 ] memtransfersize=[ 4096 ] memtransferdir=[ 1 ] memtransferhostmemtype=[ 0 ]");
}

TEST_CASE("each kind of copy has its name, direction and host memory") {
  Job job("memtransferdir;memtransferhostmemtype;memtransfersize");
  job.run(
      "copy HtoD; copy DtoH pinned; copy DtoD; copy HtoH; copy HtoA; copy AtoH; copy AtoA; copy AtoD; copy "
      "DtoA;"
      "copy HtoD async pinned; copy DtoH async; copy peer; memset bytes=9");
  const Log log = job.log();
  CHECK(log.methods() == Strings{"memcpyHtoD", "memcpyDtoH", "memcpyDtoD", "memcpyHtoH", "memcpyHtoA",
                                 "memcpyAtoH", "memcpyAtoA", "memcpyAtoD", "memcpyDtoA", "memcpyHtoDasync",
                                 "memcpyDtoHasync", "memcpyDtoDpeer", "memset"});
  CHECK(log.column("memtransferdir") ==
        Strings{"1", "2", "3", "", "1", "2", "3", "3", "3", "1", "2", "3", ""});
  CHECK(log.column("memtransferhostmemtype") ==
        Strings{"0", "1", "2", "0", "0", "0", "2", "2", "2", "1", "0", "2", ""});
  CHECK(log.column("memtransfersize").back() == "9");
  CHECK(log.column("occupancy") == Strings(13, ""));
  for (const std::string& cputime : log.column("cputime")) CHECK(is_time(cputime));
}

TEST_CASE("every launch call gives a row with a cputime, and a failed one gives none") {
  Job job;
  const Outcome outcome = job.attempt(
      "launch a; launch b via=ptsz; launch bad block=2000; launch c via=ex; launch d via=cooperative;"
      "launch e via=runtime");
  CHECK(outcome.out == "launch gave 1\n");
  const Log log = job.log();
  CHECK(log.methods() == Strings{"a", "b", "c", "d", "e"});
  CHECK(log.notes.total("lost") == 0);
  for (const std::string& cputime : log.column("cputime")) CHECK(std::stod(cputime) > 0);
}

TEST_CASE("occupancy is theoretical, and gputime is at least 0.001") {
  Job job;
  job.run("launch a block=32 ns=0; launch b block=1024 regs=64; launch c block=128 dynamic=200000");
  CHECK(job.log().column("occupancy") == Strings{"0.500", "0.500", "0.062"});
  CHECK(job.log().column("gputime").at(0) == "0.001");
}

TEST_CASE("without counters, kernels overlap") {
  Job job;
  job.run("launch waiter stream=a wait=1; launch raiser stream=b raise=1; sync");
  CHECK(job.log().size() == 2);
}

TEST_CASE("rows keep their calls when the correlation id wraps around") {
  Job job("gridsize");
  job.set("FAKE_FIRST_CORRELATION", "4294967200").run("launch k n=200 grid=next");
  const Log log = job.log();
  REQUIRE(log.size() == 200);
  for (int i = 0; i < 200; ++i) CHECK(log.rows[i].at("gridsizeX") == std::to_string(i + 1));
  CHECK(log.where("cputime", "").size() + log.where("cputime", "0.000").size() == 0);
}

TEST_CASE("a kernel's name breaks neither a row nor the notes") {
  const std::string long_name(100000, 'x');
  for (const char* format : {"CSV", "KVP"}) {
    Job job(std::string("skipkernels ^z;gld_coherent;profilelogformat ") + format);
    const auto process = job.start(R"(launch a,b\0a"c"\20]%; launch #x; launch )" + long_name +
                                   R"(; sync; launch z:\20"\0a\5c\ff' wait=1; await never)");
    CHECK(eventually([&] { return has(job.log().notes["unfinished.method"], "z:"); }));
    CHECK(job.await_rows(3));
    CHECK(job.log().methods() == Strings{"a%2Cb%0A%22c%22%20%5D%25", "%23x", long_name});
  }
}

TEST_CASE("decimal points stay points in a German locale") {
  const TempDir locales;
  if (run({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", locales / "de_DE"}).status != 0) {
    MESSAGE("skipped: localedef cannot make de_DE; Debian has it in the package locales");
    return;
  }
  Job job("counterbudget 2.5;memtransfersize;sm__warps_active.avg");
  job.set({{"LOCPATH", locales.path()}, {"LC_ALL", "de_DE"}}).without_leak_check();
  CHECK(job.attempt("locale; launch k ns=1234500; copy HtoD bytes=1000000").out == "decimal point ,\n");
  const Log log = job.log();
  CHECK(log.warnings == Strings{});
  CHECK(log.column("gputime") == Strings{"1237.000", "2.000"});
  CHECK(log.column("sm__warps_active.avg") == Strings{"12.500", ""});
  CHECK(log.column("memtransfersize") == Strings{"", "1000000"});
  CHECK(log.notes["versions.driver"] == "13000");
}

TEST_CASE("the notes say whether launches block") {
  for (const auto& [value, noted] : {std::pair{"1", "true"}, {"0", "false"}}) {
    Job job;
    job.set("CUDA_LAUNCH_BLOCKING", value).run("launch k");
    CHECK(job.log().notes["launch_blocking"] == noted);
  }
}

TEST_CASE("the notes say who wrote the log") {
  Job job;
  job.unset("FAKE_MACHINE");  // For a known UUID.
  job.as_rank(3).set({{"SLURM_JOB_ID", "4711"}, {"SLURM_RESTART_COUNT", "2"}, {"FAKE_DEVICES", "2"}});
  const std::string script = "device 1; launch k n=3; print \"quoted\" # : \\5c";
  const long long before = unix_ns();
  const auto process = job.start(script);
  const pid_t pid = process->pid();
  finish(*process);
  const Log log = job.log("app.rank3.csv");
  CHECK(log.header.at(1) == "# CUDA_DEVICE 1 Fake H100");
  const Variables expected{{"format", "2"},
                           {"job", "4711"},
                           {"restart", "2"},
                           {"ended_in_order", "true"},
                           {"launcher", "Open MPI"},
                           {"rank", "3"},
                           {"world_size", "8"},
                           {"host", host_name()},
                           {"pid", std::to_string(pid)},
                           {"command.1", script},
                           {"context", "0"},
                           {"device.index", "1"},
                           {"device.name", "Fake H100"},
                           {"device.uuid", "GPU-e0e1e2e3-e4e5-e6e7-e8e9-eaebecedeeef"},
                           {"versions.driver", "13000"},
                           {"versions.cupti", "130001"},
                           {"rows", "3"},
                           {"counted", "0"},
                           {"cut_off", "null"},
                           {"unfinished", "null"}};
  for (const auto& entry : expected) CHECK_MESSAGE(log.notes[entry.first] == entry.second, entry.first);
  CHECK(log.notes["run_id"].starts_with("job:4711:"));
  CHECK(log.notes.number("started_ns") >= before);
  CHECK(log.notes.number("updated_ns") >= log.notes.number("started_ns"));
  for (const char* empty : {"lost", "uncounted", "absent", "messages", "slowing_columns"}) {
    CHECK(log.notes.all_below(empty) == Strings{});
  }
}
