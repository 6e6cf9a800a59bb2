#include "tests/shim/written_log.hpp"

#include <yaml-cpp/yaml.h>

#include <sstream>

#include "tests/support/process.hpp"

namespace cuprofile::test {
namespace {

using Row = std::map<std::string, std::string>;

Strings cells_of(const std::string& line) {
  Strings cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

Row csv_row(const std::string& line, const Strings& columns) {
  const Strings cells = cells_of(line);
  if (cells.empty() || cells.size() > columns.size()) throw std::runtime_error("a broken row: " + line);
  Row row;
  for (std::size_t i = 0; i < cells.size(); ++i) row[columns[i]] = cells[i];
  return row;
}

Row kvp_row(const std::string& line) {
  Row row;
  for (std::size_t at = 0; (at = line.find_first_not_of(' ', at)) != std::string::npos;) {
    const std::size_t open = line.find("=[ ", at);
    const std::size_t close = line.find(" ]", open);
    if (close == std::string::npos) throw std::runtime_error("a broken row: " + line);
    row[line.substr(at, open - at)] = line.substr(open + 3, close - open - 3);
    at = close + 2;
  }
  return row;
}

void flatten(const YAML::Node& node, const std::string& path, std::map<std::string, std::string>& values) {
  const std::string prefix = path.empty() ? "" : path + ".";
  if (node.IsMap()) {
    for (const auto& entry : node) flatten(entry.second, prefix + entry.first.as<std::string>(), values);
  } else if (node.IsSequence()) {
    for (std::size_t i = 0; i < node.size(); ++i) flatten(node[i], prefix + std::to_string(i), values);
  } else if (!path.empty()) {
    values[path] = node.IsNull() ? "null" : node.Scalar();
  }
}

std::string read_regular_file(const std::filesystem::path& path) {
  return std::filesystem::is_regular_file(path) ? read_file(path) : "";
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Strings& strings) {
  for (const std::string& text : strings) stream << '<' << text << '>';
  return stream;
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

Strings Table::column(const std::string& name) const {
  Strings cells;
  for (const Row& row : rows) cells.push_back(row.contains(name) ? row.at(name) : "");
  return cells;
}

long long Table::sum(const std::string& name) const {
  long long sum = 0;
  for (const std::string& cell : column(name)) sum += cell.empty() ? 0 : std::stoll(cell);
  return sum;
}

Table Table::where(const std::string& name, const std::string& value) const {
  Table chosen{columns};
  for (const Row& row : rows) {
    if ((row.contains(name) ? row.at(name) : "") == value) chosen.rows.push_back(row);
  }
  return chosen;
}

Table read_table(const std::filesystem::path& path) {
  Table table;
  for (const std::string& line : lines_of(read_regular_file(path))) {
    if (table.columns.empty()) {
      table.columns = cells_of(line);
    } else {
      table.rows.push_back(csv_row(line, table.columns));
    }
  }
  return table;
}

Notes::Notes(const std::filesystem::path& path) { flatten(YAML::Load(read_regular_file(path)), "", values_); }

std::string Notes::operator[](const std::string& path) const {
  return values_.contains(path) ? values_.at(path) : "";
}

long Notes::number(const std::string& path) const {
  return values_.contains(path) ? std::stol(values_.at(path)) : 0;
}

Strings Notes::all_below(const std::string& path) const {
  Strings found;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(path + ".")) found.push_back(value);
  }
  return found;
}

long Notes::total(const std::string& path) const {
  long total = 0;
  for (const std::string& value : all_below(path)) total += std::stol(value);
  return total;
}

bool Notes::says(const std::string& words) const {
  const Strings messages = all_below("messages");
  return std::any_of(messages.begin(), messages.end(), [&](const auto& text) { return has(text, words); });
}

Log::Log(const std::filesystem::path& path) : text(read_regular_file(path)), notes(path.string() + ".yaml") {
  for (const std::string& line : lines_of(text.substr(0, text.rfind('\n') + 1))) {
    if (header.empty() && line.starts_with("NV_Warning: ")) {
      warnings.push_back(line);
    } else if (columns.empty()) {
      header.push_back(line);
      if (!line.starts_with("#")) columns = cells_of(line);
    } else {
      lines.push_back(line);
      rows.push_back(has(header.at(3), "_CSV 1") ? csv_row(line, columns) : kvp_row(line));
    }
  }
}

}  // namespace cuprofile::test
