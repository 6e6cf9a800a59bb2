#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {
namespace fs = std::filesystem;

const Arguments all_columns = {"timestamp",       "gpustarttimestamp",   "gpuendtimestamp",
                               "gridsize3d",      "threadblocksize",     "regperthread",
                               "streamid",        "cacheconfigexecuted", "cacheconfigrequested",
                               "memtransfersize", "memtransferdir",      "memtransferhostmemtype"};

std::string make_sample(const fs::path& path, Format format = Format::csv,
                        const Arguments& options = all_columns) {
  MadeLog(path, {format, options, {"branch"}})
      .copy("memcpyHtoD", 0xabc, 1'234, 1'000'000)
      .kernel("_Z1kPf", 0xa000b, 46'890'398, {1234567})
      .kernel("plain", 0x4000abc, 500);
  return read_file(path);
}

std::string replaced(std::string text, const std::string& what, const std::string& with) {
  for (std::size_t at = 0; (at = text.find(what, at)) != std::string::npos; at += with.size())
    text.replace(at, what.size(), with);
  return text;
}

/// Each line padded to the widest, as a spreadsheet saves it.
std::string padded(const std::string& csv) {
  const auto commas = [](const std::string& line) { return std::count(line.begin(), line.end(), ','); };
  const std::vector<std::string> lines = lines_of(csv);
  std::string text;
  for (const std::string& line : lines)
    text += line + std::string(commas(lines[5]) - commas(line), ',') + '\n';
  return text;
}

/// UTF-16 or UTF-32, little-endian and with a byte order mark.
std::string widened(const std::string& ascii, std::size_t width) {
  std::string text = "\xff\xfe" + std::string(width - 2, '\0');
  for (const char c : ascii) text += c + std::string(width - 1, '\0');
  return text;
}

TEST_CASE("every spelling of a log gives the same report") {
  const TempDir dir;
  const std::string csv = make_sample(dir / "a.csv");
  const std::string expected = summary({dir / "a.csv"}).csv;
  CHECK_HOLDS(expected, "k(float*),1,46890.398,");

  const std::string rows = padded(csv).substr(padded(csv).find("timestamp,"));
  const std::string remarks = csv.substr(0, csv.find("timestamp,"));
  const std::string german = remarks + replaced(replaced(rows, ",", ";"), ".", ",");
  const std::string quoted = '"' + replaced(replaced(padded(csv), ",", "\",\""), "\n", "\"\n\"") + "\"\n";
  const Cells spellings = {
      {"key=value", make_sample(dir / "kv.log", Format::kvp)},
      {"CRLF", replaced(csv, "\n", "\r\n")},
      {"CR", replaced(csv, "\n", "\r")},
      {"byte order mark", "\xef\xbb\xbf" + csv},
      {"padded", padded(csv)},
      {"quoted", quoted},
      {"semicolons and decimal commas", german},
      {"groups of thousands", replaced(replaced(german, "46890,398", "46.890,398"), "1234567", "1.234.567")},
      {"quoted decimal commas", replaced(quoted, ".", ",")},
      {"zeros dropped", replaced(replaced(csv, "0.500", "0.5"), "0.750", "0.75")},
      {"UTF-16 with tabs", widened(replaced(padded(csv), ",", "\t"), 2)},
      {"UTF-32", widened(csv, 4)},
      {"empty rows", replaced(csv, "\n", "\n,,,\n\n")},
  };
  for (const auto& spelling : spellings) {
    INFO(spelling.first);
    write_file(dir / "other", spelling.second);
    const Summary report = summary({dir / "other"});
    CHECK(report.csv == expected);
    CHECK(report.warnings == "");
  }
  for (const char* line :
       {"$0 report --csv - <a.csv", "gzip -c a.csv | $0 report --csv -",
        "(head -n 7 a.csv | gzip; tail -n +8 a.csv | gzip) | $0 report --csv -",
        "iconv -t UTF-16 a.csv | gzip | $0 report --csv --from 0 -",
        "gzip -k a.csv && $0 report --csv a.csv.gz", "cat a.csv | $0 report --csv --from 0 /dev/stdin"}) {
    INFO(std::string(line));
    CHECK(shell(line, dir).out == expected);
  }
}

TEST_CASE("a UTF-16 character may lie across two reads") {
  const TempDir dir;
  std::string name;
  for (int i = 0; i < 40'000; ++i) name += "\U0001F600";
  // In one of the two, every multiple of four bytes lies within a surrogate pair.
  for (const std::string prefix : {"a", "ab"}) {
    MadeLog(dir / "a.csv").kernel(prefix + name, 0, 1000);
    CHECK(shell("iconv -f UTF-8 -t UTF-16 a.csv | $0 report --csv -", dir).out ==
          summary({dir / "a.csv"}).csv);
  }
}

TEST_CASE("without glibc's converter, UTF-16 is refused with the cure") {
  const TempDir dir;
  write_file(dir / "wide.csv", widened(make_sample(dir / "a.csv"), 2));
  write_file(dir / "gconv-modules", "module UTF-16// INTERNAL absent 1\n");
  const Variables no_converter = {{"GCONV_PATH", dir.path()}};
  CHECK_HOLDS(cuprofile({"report", dir / "wide.csv"}, no_converter).err,
              "wide.csv: it is UTF-16, which iconv cannot convert here; save it as UTF-8");
  CHECK(cuprofile({"report", dir / "a.csv"}, no_converter).status == 0);
}

TEST_CASE("a log cut at any byte of its last row gives that row whole or not at all") {
  const TempDir dir;
  for (const LogShape& shape : {LogShape{}, LogShape{.options = {"strict"}, .counters = {"branch"}},
                                LogShape{Format::kvp, {}, {"branch"}}}) {
    MadeLog(dir / "a.log", shape).kernel("first", 0, 1000).kernel("last", 0xabcd, 123'456, {7890});
    const std::string whole = read_file(dir / "a.log");
    const Summary full = summary({dir / "a.log"});
    for (std::size_t size = whole.rfind('\n', whole.size() - 2) + 2; size < whole.size(); ++size) {
      write_file(dir / "cut.log", whole.substr(0, size));
      const Summary cut = summary({dir / "cut.log"});
      INFO(whole.substr(0, size));
      if (cut.of.size() == 1) {
        CHECK_HOLDS(cut.warnings,
                    concat("cut.log:", lines_of(whole).size(), ": line skipped: it is cut off"));
      } else {
        CHECK(cut.csv == full.csv);
      }
    }
  }
}

TEST_CASE("torn lines are skipped, and named by file and line") {
  const TempDir dir;
  MadeLog(dir / "a.csv")
      .kernel("k", 0, 1000)
      .text("k,1.0k,2.000,4.321,0.750,7,18d75b8423f30000\n")
      .text("21,0.750,7,18d75b8423f30000\n")
      .text(std::string(40, '\0') + "k,2.000,4.321,0.750,7,18d75b8423f30000\n")
      .text("k,2.000,4.321,0.750,7,18d75b84\n")
      .kernel("k", 0, 1000);
  Summary report = summary({dir / "a.csv"});
  CHECK(report.of.size() == 1);
  CHECK(report.of["k"]["total_us"] == "2.000");
  for (const int line : {8, 9, 10, 11})
    CHECK_HOLDS(report.warnings, concat("a.csv:", line, ": line skipped"));
}

TEST_CASE("a spreadsheet's line of totals is no kernel, but a kernel called Sum is") {
  const TempDir dir;
  write_file(dir / "a.csv", "Method,GPU Time,Gld Coherent\nk,1.5,4\nk,2,4\nSum,4,4\nTotal,7.5,12\n");
  Summary report = summary({dir / "a.csv"});
  CHECK(report.of.size() == 2);
  CHECK(report.of["Sum"]["gld_coherent"] == "4");
  CHECK_HOLDS(report.warnings, "a.csv:5: line skipped: it is the total of the rows above");
}

TEST_CASE("a kernel whose time happens to be that of the rows above is no total") {
  const TempDir dir;
  for (const LogShape& shape : {LogShape{}, LogShape{.options = {"strict"}}}) {
    MadeLog(dir / "a.csv", shape).kernel("k", 0, 1000).kernel("k", 0, 1000).kernel("sum", 0, 2000);
    CHECK(summary({dir / "a.csv"}).of.contains("sum"));
  }
  write_file(dir / "b.csv", "method,gputime\nk,1\nk,1\nsum_rows,2\n");
  CHECK(summary({dir / "b.csv"}).of.contains("sum_rows"));
}

TEST_CASE("gzip data that ends early gives the rows that it holds") {
  const TempDir dir;
  make_sample(dir / "a.csv");
  const Outcome outcome = shell("gzip -c a.csv | head -c -8 | $0 report -", dir);
  CHECK_HOLDS(outcome.out, "3 rows");
  CHECK_HOLDS(outcome.err, "standard input: the gzip data ends early");
}

TEST_CASE("what is no log is refused by name, with status 2") {
  const TempDir dir;
  const std::string good = make_sample(dir / "good.csv");
  write_file(dir / "text", "name,time\nk,1\n");
  write_file(dir / "empty", "");
  write_file(dir / "binary", std::string("\177ELF\0\0\n", 7));
  write_file(dir / "unmarked", widened(good, 2).substr(2));
  write_file(dir / "half_a_pair", widened(good, 2) + "\xdc\xdc");
  write_file(dir / "long", std::string((1 << 20) + 1, 'k') + '\n' + good);
  write_file(dir / "damaged.gz", "\x1f\x8b garbage");
  fs::create_directory(dir / "bare");
  const Cells causes = {
      {"text", ": not a profile log"},
      {"empty", ": not a profile log: it is empty"},
      {"binary", ": not a profile log: it is a program"},
      {"unmarked", ": not a profile log: it is not text, or is UTF-16 without a byte order mark"},
      {"half_a_pair", ": it begins as UTF-16, but is not valid UTF-16"},
      {"long", ":1: the line is over 1 MiB"},
      {"damaged.gz", ": damaged gzip"},
      {"absent", ": No such file"},
      {"bare", ": there is no profile log"}};
  for (const auto& [name, cause] : causes) {
    const Outcome outcome = cuprofile({"report", dir / "good.csv", dir / name});
    CHECK(outcome.status == 2);
    CHECK(outcome.out == "");
    CHECK_HOLDS(outcome.err, name + cause);
  }
}

TEST_CASE("logs joined by cat are read with each one's own columns") {
  const TempDir dir;
  write_file(dir / "both", make_sample(dir / "a.csv") + make_sample(dir / "b.log", Format::kvp, {}));
  Summary report = summary({dir / "both"});
  CHECK(report.of["k(float*)"]["total_us"] == "93780.796");
  CHECK(report.warnings == "");
}

}  // namespace
}  // namespace cuprofile::test
