#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

TEST_CASE("an export says what it left out, and reads back with its slowed times apart") {
  const TempDir dir;
  make_awkward_job(dir / "job");
  const Outcome outcome = cuprofile({"export", "--to", "nvvp", dir / "job", "-o", dir / "all.csv"});
  CHECK_HOLDS(outcome.err, "does not know: gld_incoherent\n");
  CHECK_HOLDS(outcome.err, "left out 1 memcpyHtoH row");
  CHECK_HOLDS(outcome.err, "app.rank0.csv:11: line skipped");
  CHECK_HOLDS(outcome.err, "wrote 6 rows");
  Summary again = summary({dir / "all.csv"});
  CHECK_HOLDS(again.csv, "step(float*),2,6.000,3.000,3.000,3.000,sampled,");
  CHECK(again.of["step(float*)"]["inst_executed"] == "777");
  CHECK(again.warnings == "");
}

TEST_CASE("a failed export leaves the earlier file, and no log is written over") {
  const TempDir dir;
  MadeLog(dir / "a.csv").kernel("k", 0, 1000);
  MadeLog(dir / "b.csv").kernel("k", 0, 1000);
  const std::string log = read_file(dir / "a.csv");
  write_file(dir / "out", "earlier");
  for (const char* line :
       {"$0 export --to trace a.csv -o out --kernel absent", "$0 export --to nvvp a.csv -o ./a.csv",
        "$0 export --to nvvp -o *.csv", "$0 report --html *.csv", "$0 export --to trace a.csv -o absent/out",
        "$0 export --to trace a.csv -o /dev/full", "$0 export --to nsight a.csv -o out"}) {
    INFO(std::string(line));
    CHECK(shell(line, dir).status == 2);
  }
  CHECK(read_file(dir / "out") == "earlier");
  CHECK(read_file(dir / "a.csv") == log);
  CHECK(shell("ls", dir).out == "a.csv\nb.csv\nout\n");
  for (int turn = 0; turn < 2; ++turn) CHECK(shell("$0 export --to nvvp a.csv -o out", dir).status == 0);
}

TEST_CASE("the files beside a log are not written over") {
  const TempDir dir;
  MadeLog(dir / "a.csv").kernel("k", 0, 1000);
  write_notes(dir / "a.csv", 0, 1);
  const std::string notes = read_file(dir / "a.csv.yaml");
  for (const char* line : {"$0 report a.csv --html a.csv.yaml", "$0 export --to trace . -o a.csv.nvtx.csv",
                           "ln -s a.csv.yaml link && $0 export --to nvvp a.csv -o link"})
    CHECK_HOLDS(shell(line, dir).err, "belongs to a log, and is not written over");
  CHECK(read_file(dir / "a.csv.yaml") == notes);
}

TEST_CASE("a signal during an export leaves no file") {
  const TempDir dir;
  {
    MadeLog log(dir / "a.csv");
    for (int row = 0; row < 1000; ++row) log.kernel("k", 0, 1000);
  }
  CHECK(shell("ulimit -c 0; ulimit -f 1; $0 export --to trace a.csv -o out; kill -l $?; ls", dir).out ==
        "XFSZ\na.csv\n");
}

TEST_CASE("no name becomes a formula in an export") {
  const TempDir dir;
  write_file(dir / "a.csv", "# CUDA_DEVICE 0 GPU,=cmd\nmethod,gputime\n=cmd,1\n@cmd;+cmd,1\n");
  const std::string text = shell("$0 export --to nvvp a.csv -o -", dir).out;
  CHECK_HOLDS(text, ",%3Dcmd,");
  for (const char* formula : {",=", ",@", ";+"}) CHECK_LACKS(text, formula);
}

}  // namespace
}  // namespace cuprofile::test
