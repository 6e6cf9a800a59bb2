#pragma once

#include <doctest/doctest.h>

#include <map>
#include <sstream>
#include <string>

#include "common/format/columns.hpp"
#include "common/support/text.hpp"

namespace cuprofile::test {

/// The filled cells of a row, by the names on the column line.
using Cells = std::map<std::string, std::string>;

/// Reads a line without its newline, as a user's script would.
inline Cells cells_of(const std::string& line, const Layout& layout) {
  Cells cells;
  if (layout.format == Format::csv) {
    const std::vector<std::string> columns = layout.names();
    std::istringstream stream(line);
    std::size_t index = 0;
    for (std::string cell; std::getline(stream, cell, ','); ++index) {
      if (!cell.empty()) cells[columns.at(index)] = cell;
    }
    return cells;
  }
  for (const std::string_view field : split(line, "]")) {
    if (field == " ") continue;
    const std::size_t bracket = field.find("=[ ");
    const std::string key(trim(field.substr(0, bracket)));
    const std::vector<std::string_view> parts = split(field.substr(bracket + 3), ", ");
    for (std::size_t i = 0; i < parts.size(); ++i) cells[parts.size() == 1 ? key : key + "XYZ"[i]] = parts[i];
  }
  return cells;
}

}  // namespace cuprofile::test

template <>
struct doctest::StringMaker<cuprofile::test::Cells> {
  static String convert(const cuprofile::test::Cells& cells) {
    std::string text;
    for (const auto& [name, value] : cells) text += cuprofile::concat(name, "=", value, " ");
    return text.c_str();
  }
};
