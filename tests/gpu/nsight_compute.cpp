#include "tests/gpu/nsight_compute.hpp"

#include <iomanip>
#include <sstream>

namespace cuprofile::test {
namespace {

Strings quoted_cells(const std::string& line) {
  Strings cells;
  std::istringstream stream(line);
  for (std::string cell; stream >> std::quoted(cell); stream.ignore()) cells.push_back(cell);
  return cells;
}

}  // namespace

Table by_nsight_compute(const Strings& options, const Strings& command) {
  Strings profiled{"ncu",  "--clock-control",     "none",   "--csv", "--print-units",
                   "base", "--print-kernel-base", "mangled"};
  profiled.insert(profiled.end(), options.begin(), options.end());
  profiled.insert(profiled.end(), command.begin(), command.end());
  const std::string output = GpuJob().run_bare(profiled).out;

  Table table{{"method", "metric", "value"}};
  Strings header;
  for (const std::string& line : lines_of(output)) {
    if (!line.starts_with('"')) continue;
    const Strings cells = quoted_cells(line);
    if (header.empty()) {
      header = cells;
      continue;
    }
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; i < cells.size(); ++i) row[header.at(i)] = cells[i];
    std::erase(row.at("Metric Value"), ',');  // Between thousands.
    table.rows.push_back({{"method", row.at("Kernel Name")},
                          {"metric", row.at("Metric Name")},
                          {"value", row.at("Metric Value")}});
  }
  REQUIRE_MESSAGE(table.size() > 0, output);
  return table;
}

}  // namespace cuprofile::test
