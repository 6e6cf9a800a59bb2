#include "cli/reader/side_table.hpp"

#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

constexpr SideTable fans_table{".fans.csv", "name,speed,noise", SideTable::Scope::log, "", "fans"};

struct Read {
  std::string rows;
  std::string warnings;
};

Read read_fans(const std::string& contents) {
  const TempDir dir;
  write_file(dir / "a.csv.fans.csv", contents);
  std::string rows;
  cli::Warnings warnings;
  cli::read_side_table({dir / "a.csv"}, fans_table, warnings, [&](const cli::SideRow& row) {
    rows += concat(row.text("name"), " ", row.number("speed"), " ", row.number_or_zero("noise"), " [",
                   join(row.undeclared_columns(), " "), "]\n");
  });
  return {rows, join(warnings, "\n")};
}

TEST_CASE("any declared table is read by the names in its header") {
  const Read read = read_fans("speed,noise,name,dust\n1200,40,left%2C top,3\n");
  CHECK(read.rows == "left, top 1200 40 [dust]\n");
  CHECK(read.warnings == "");
  CHECK(read_fans("name,speed\nleft,900\n").rows == "left 900 0 []\n");
}

TEST_CASE("a side table's torn lines are skipped and named") {
  const Read read = read_fans("name,speed\na,fast\nb,1,2\nc,3\nd,4611686018427387904\ne,5");
  CHECK(read.rows == "c 3 0 []\n");
  for (const int line : {2, 3, 5, 6}) CHECK_HOLDS(read.warnings, concat("fans.csv:", line, ": line skipped"));
}

TEST_CASE("a side table without a needed column is left out, with a warning") {
  const Read read = read_fans("name,noise\na,1\n");
  CHECK(read.rows == "");
  CHECK_HOLDS(read.warnings, "a.csv.fans.csv: it has no column 'speed'");
  CHECK_HOLDS(read_fans("some other file\n").warnings, "it has no column 'name'");
}

}  // namespace
}  // namespace cuprofile::test
