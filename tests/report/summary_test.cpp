#include "tests/report/json_report.hpp"

namespace cuprofile::test {
namespace {

/// `step` takes 100 us on each rank but the third, where it takes 500.
void make_four_ranks(const TempDir& dir) {
  for (unsigned rank = 0; rank < 4; ++rank) {
    MadeLog(rank_log(dir.path(), rank), {.options = {"memtransfersize"}, .device = rank % 2})
        .copy("memcpyHtoD", 0, 50'000, 1'000'000)
        .kernel("_Z4stepPfi", 1'000'000, rank == 2 ? 500'000 : 100'000);
    write_notes(rank_log(dir.path(), rank), rank, 4);
  }
}

TEST_CASE("a job is summed up by name, and its slowest rank is named with its host") {
  const TempDir dir;
  make_four_ranks(dir);
  Summary report = summary({dir.path()});
  CHECK(report.csv.starts_with("name,calls,total_us,mean_us,min_us,max_us,"));
  CHECK_HOLDS(report.csv,
              "\n\"step(float*, int)\",4,800.000,200.000,100.000,500.000,true,80.000,kernel,,,2,node2,150,");
  CHECK(report.of["memcpyHtoD"]["bytes_per_second"] == "20000000000");
  CHECK(report.warnings.empty());
  CHECK(summary({"--mangled", dir.path()}).of.contains("_Z4stepPfi"));

  const std::string text = squeezed(cuprofile({"report", dir.path()}).out);
  CHECK_HOLDS(text, "8 rows in 4 logs of 4 ranks: ./app\n");
  CHECK_HOLDS(text, " 80.00% 800.00us 4 200.00us 100.00us 500.00us step(float*, int)\n");
  CHECK_HOLDS(text, "4.000MB 1.000MB 20.00GB/s memcpyHtoD\n");
  CHECK_HOLDS(text, "+150.0% 200.00us 500.00us 2 node2 step(float*, int)\n");
  CHECK_HOLDS(text, "36.7% 1.5000ms node2 rank 2 0 Made GPU\n");
  CHECK_HOLDS(text, "1. Imbalance between ranks in step(float*, int)\n");
}

TEST_CASE("filters choose by kernel, rank, device and time") {
  const TempDir dir;
  make_four_ranks(dir);
  const auto total = [&](Arguments filters, const std::string& name) {
    filters.push_back(dir.path());
    return summary(filters).of[name]["total_us"];
  };
  const std::string step = "step(float*, int)";
  CHECK(total({"--kernel", "^step\\(float"}, step) == "800.000");
  CHECK(total({"--kernel", "^_Z4"}, step) == "800.000");
  CHECK(total({"--kernel", "step"}, "memcpyHtoD").empty());
  CHECK(total({"--rank", "0,2-3"}, step) == "700.000");
  CHECK(total({"--device", "1"}, step) == "200.000");
  CHECK(total({"--from", "1ms"}, step) == "800.000");
  CHECK(total({"--from", "1ms"}, "memcpyHtoD").empty());
  CHECK(total({"--until", "0.001"}, step).empty());
  CHECK(total({"--until", "1ms"}, "memcpyHtoD") == "200.000");
  CHECK_HOLDS(summary({"--kernel", "absent", dir.path()}).warnings, "no row passes the filters");

  for (const auto& [option, value] :
       Cells{{"--kernel", "("}, {"--rank", "9"}, {"--device", "3-1"}, {"--from", "soon"}}) {
    const Outcome refused = cuprofile({"report", option, value, dir.path()});
    CHECK(refused.status == 2);
    CHECK_HOLDS(refused.err, value);
  }
}

TEST_CASE("overlap counts once, across streams and across the ranks that share a GPU") {
  const TempDir dir;
  MadeLog(rank_log(dir.path(), 0))
      .kernel("a", 2000, 1000, {}, 8)
      .kernel("a", 0, 4000)
      .kernel("a", 9000, 1000);
  MadeLog(rank_log(dir.path(), 1)).kernel("a", 3000, 3000);
  CHECK(json_report({dir.path()})["gpus"][0]["busy_percent"] == 50);

  for (unsigned rank : {0, 1})
    write_notes(rank_log(dir.path(), rank), rank, 2, {{"host", "n"}, {"device", "{uuid: GPU-1}"}});
  const Json gpus = json_report({dir.path()})["gpus"];
  CHECK(gpus.size() == 1);
  CHECK(gpus[0]["ranks"] == Json{0, 1});
  CHECK(gpus[0]["busy_us"] == 7);
  CHECK(gpus[0]["span_us"] == 10);
}

TEST_CASE("without starts no busy share is made up") {
  const TempDir dir;
  MadeLog(dir / "a.log", {Format::kvp}).kernel("a", 0, 1000);
  CHECK(!json_report({dir.path()})["gpus"][0].contains("busy_percent"));
  CHECK_HOLDS(cuprofile({"report", dir.path()}).out, "add 'gpustarttimestamp'");
  CHECK_HOLDS(cuprofile({"report", "--from", "1s", dir.path()}).err, "need the column gpustarttimestamp");
}

TEST_CASE("times slowed by counting are never mixed with true ones") {
  const TempDir dir;
  MadeLog(dir / "counted/a.csv", coalescing_shape)
      .kernel("sampled", 0, 900'000, {100, 300, 100, 0})
      .kernel("sampled", 1'000'000, 10'000)
      .kernel("sampled", 1'500'000, 20'000)
      .kernel("always", 2'000'000, 2'000'000, {100, 900, 100, 0});
  Summary report = summary({dir / "counted"});
  CHECK_HOLDS(report.csv, "sampled,3,45.000,15.000,10.000,20.000,sampled,100.000,");
  CHECK_HOLDS(report.csv, "always,1,2000.000,2000.000,2000.000,2000.000,slowed,");
  CHECK(report.of["sampled"]["gld_incoherent"] == "300");
  CHECK(report.of["sampled"]["load_efficiency"] == "25");
  const std::string text = squeezed(cuprofile({"report", dir / "counted"}).out);
  CHECK_HOLDS(text, "100.00% ~45.000us 3");
  CHECK_HOLDS(text,
              "Kernels with only slowed times\nTime(%) Time Calls Avg Min Max Name\n100.00% *2.0000ms 1");

  Json json = json_report({dir / "counted"});
  CHECK(json["gpus"][0]["busy_us"] == 30);
  CHECK(json["gpus"][0]["slowed_us"] == 2900);
  CHECK(json["findings"][0]["stake_us"] == 33.75);
  CHECK(json["findings"][1]["stake_us"].is_null());
  CHECK(json["findings"][1]["wasted"] == 900);

  MadeLog(dir / "timed/a.csv").kernel("always", 0, 70'000);
  report = summary({dir / "counted", "--times", dir / "timed"});
  CHECK_HOLDS(report.csv, "always,1,70.000,70.000,70.000,70.000,second_run,");
  CHECK(report.of["always"]["gld_incoherent"] == "900");
  CHECK(json_report({"--times", dir / "timed", dir / "counted"})["findings"][0]["stake_us"] == 63);
  CHECK_HOLDS(summary({dir / "counted", "--times", dir / "counted"}).warnings, "no true time for always");
}

TEST_CASE(
    "the notes say which counters slow a kernel, and without notes all do that do not follow from the "
    "launch") {
  const TempDir dir;
  MadeLog(dir / "a.csv", {.counters = {"cta_launched", "active_cycles", "dram__bytes_read.sum"}})
      .kernel("a", 0, 1000, {1, 2, 3});
  CHECK(summary({dir.path()}).of["a"]["times"] == "slowed");
  write_notes(dir / "a.csv", 0, 1, {{"slowing_columns", "[]"}});
  CHECK(summary({dir.path()}).of["a"]["times"] == "true");
  MadeLog(dir / "b.csv", {.counters = {"cta_launched"}}).kernel("b", 0, 1000, {1});
  CHECK(summary({dir / "b.csv"}).of["b"]["times"] == "true");
}

TEST_CASE("API calls, NVTX ranges and source lines come from the files beside the logs") {
  const TempDir dir;
  for (unsigned rank : {0, 1}) {
    const std::string log = rank_log(dir.path(), rank);
    MadeLog(log, coalescing_shape).kernel("_Z1kv", 5000, 1000, {100, 700, 100, 0});
    write_file(log + ".api.csv",
               concat("start,duration,thread,name\n", made_epoch_ns, ",3000,1,cudaMalloc\n",
                      made_epoch_ns + 4000, ",1000,1,cudaLaunchKernel\n", made_epoch_ns, ",1"));
    write_file(log + ".nvtx.csv",
               concat("start,duration,thread,depth,rows,gputime,slowedrows,slowedgputime,name\n",
                      made_epoch_ns, ",9000,1,0,3,600,1,1000,forward%2C then back\n"));
    write_file(log + ".lines.csv",
               "method,file,line,function,address,gld_coherent,gld_incoherent,gst_coherent,gst_incoherent\n"
               "_Z1kv,/src/k.cu,20,,,50,175,100,0\n_Z1kv,/src/k.cu,21,,,50,525,0,0\n");
  }
  const Outcome outcome = cuprofile({"report", dir.path()});
  const std::string text = squeezed(outcome.out);
  CHECK_HOLDS(text,
              "API calls\nTime(%) Time Calls Avg Min Max Name\n 75.00% 6.0000us 2 3.0000us 3.0000us 3.0000us "
              "cudaMalloc\n");
  CHECK_HOLDS(text, "1.2000us 6 2.0000us 2 2 18.000us forward, then back\n");
  CHECK_HOLDS(text, "Line Name\n 100 1050 0 0 k.cu:21 k()\n");
  CHECK_HOLDS(text, "Where: /src/k.cu:21, with 75% of it\n");
  CHECK_HOLDS(outcome.err, "app.rank1.csv.api.csv:4: line skipped");

  Json json = json_report({dir.path()});
  CHECK(json["api_calls"][1]["total_us"] == 2);
  CHECK(json["ranges"][0]["gpu_us"] == 1.2);
  CHECK(json["findings"][0]["place"] == "/src/k.cu:21");
  // As a shell gives them for `app.rank*`.
  CHECK(shell("$0 report app.rank*", dir).out == outcome.out);
}

TEST_CASE("--trace lists the launches of all ranks and streams by their starts") {
  const TempDir dir;
  const LogShape shape{.options = {"gridsize3d", "threadblocksize", "regperthread", "memtransfersize"},
                       .counters = {"branch"}};
  MadeLog(rank_log(dir.path(), 0), shape)
      .kernel("third", 9000, 1500, {42})
      .copy("memcpyHtoD", 1000, 1000, 4000, 8);
  MadeLog(rank_log(dir.path(), 1), shape).kernel("second", 5000, 1000);
  const std::string text = squeezed(cuprofile({"report", "--trace", dir.path()}).out);
  CHECK(text ==
        " Start Duration Grid Size Block Size Regs Size Throughput branch Rank Device Stream Name\n"
        " 0ns 1.0000us - - - 4.000kB 4.000GB/s - 0 0 8 memcpyHtoD\n"
        " 4.0000us 1.0000us (1024 1 1) (256 1 1) 32 - - - 1 0 7 second\n"
        " 8.0000us *1.5000us (1024 1 1) (256 1 1) 32 - - 42 0 0 7 third\n"
        "* Slowed by counting.\n");

  std::vector<Cells> rows =
      read_csv(cuprofile({"report", "--trace", "--csv", "--rank", "0", dir.path()}).out);
  REQUIRE(rows.size() == 2);
  CHECK(rows[1]["start_us"] == "8.000");
  CHECK(rows[1]["branch"] == "42");
  Json json = json_report({"--trace", dir.path()});
  CHECK(json[2]["slowed"] == true);
  CHECK(json[2]["grid_x"] == 1024);
}

TEST_CASE("names stay text in JSON, in a spreadsheet and on a terminal") {
  const TempDir dir;
  MadeLog(dir / "a.csv")
      .kernel("=1+1", 0, 3000)
      .kernel("a,\"b\"\\ </script> \u00e9", 0, 2000)
      .kernel("\033[2Jx\n\xff\u202e", 0, 1000);
  Json activities = json_report({dir.path()})["activities"];
  CHECK(activities[1]["name"] == "a,\"b\"\\ </script> \u00e9");
  CHECK(activities[2]["name"] == "%1B[2Jx%0A%FF%E2%80%AE");
  const Summary report = summary({dir.path()});
  CHECK(report.of.contains("'=1+1"));
  CHECK(report.of.contains("a,\"b\"\\ </script> \u00e9"));
  for (const char* option : {"--all", "--trace"}) {
    const std::string text = cuprofile({"report", option, dir.path()}).out;
    CHECK_HOLDS(text, "  %1B[2Jx%0A%FF%E2%80%AE\n");
    CHECK_LACKS(text, "\033");
  }
}

TEST_CASE("names are fitted to the terminal, and whole in a pipe") {
  const TempDir dir;
  const std::string name =
      "void at::native::elementwise<4, at::native::Add<float>, std::array<char*, 3ul> >(int, char**)";
  MadeLog(dir / "a.csv").kernel(name, 0, 1000);
  CHECK_HOLDS(cuprofile({"report", dir.path()}).out, name);
  CHECK_HOLDS(cuprofile({"report", dir.path()}, {{"COLUMNS", "110"}}).out,
              "  elementwise<4, Add<float>, array<char*, 3ul> >(...)\n");
  for (const std::string& line : lines_of(cuprofile({"report", dir.path()}, {{"COLUMNS", "80"}}).out))
    CHECK(line.size() <= 80);
}

TEST_CASE("a name too long for the demangler still shows its function") {
  const TempDir dir;
  std::string arguments;
  for (int i = 0; i < 200; ++i) arguments += "N3foo3barE";
  MadeLog(dir / "a.csv")
      .kernel("_ZN3abc6kernelI" + arguments + "iEEvv", 0, 1000)
      .kernel("_ZN3abc6kernelI" + arguments + "fEEvv", 0, 1000);
  const Summary report = summary({dir.path()});
  CHECK(report.of.size() == 2);
  CHECK_HOLDS(report.csv, "abc::kernel<");
  CHECK(summary({"--kernel", "foo::bar", dir.path()}).of.size() == 2);
}

TEST_CASE("a terminal gets a progress bar, which is wiped" * doctest::skip(!on_path("script"))) {
  const TempDir dir;
  MadeLog(dir / "a.csv").kernel("a", 0, 1000);
  const std::string screen = shell("script -qec \"$0 report a.csv\" /dev/null", dir).out;
  CHECK_HOLDS(screen, "\rReading [");
  CHECK_HOLDS(screen, "\r\033[K1 row in 1 log");
}

TEST_CASE("output that cannot be written is an error") {
  const TempDir dir;
  MadeLog(dir / "a.csv").kernel("a", 0, 1000);
  const Outcome outcome = shell("$0 report a.csv >/dev/full", dir);
  CHECK(outcome.status == 2);
  CHECK_HOLDS(outcome.err, "No space left");
}

}  // namespace
}  // namespace cuprofile::test
