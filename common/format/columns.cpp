#include "common/format/columns.hpp"

#include "common/support/text.hpp"

namespace cuprofile {

std::optional<Column> find_column(std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (const ColumnInfo& info : column_table) {
    if (equal_ignoring_case(name, info.name) || equal_ignoring_case(name, info.old_name)) return info.column;
  }
  return std::nullopt;
}

ColumnSet columns_of_option(std::string_view option) {
  ColumnSet columns;
  if (option.empty()) return columns;
  for (const ColumnInfo& info : column_table) columns[index_of(info.column)] = info.option == option;
  if (columns[index_of(Column::gridsize_z)]) columns |= columns_of_option(info_of(Column::gridsize_x).option);
  return columns;
}

std::vector<std::string> Layout::names() const {
  std::vector<std::string> all;
  for (const Column column : columns) {
    if (column == Column::counters) {
      all.insert(all.end(), counters.begin(), counters.end());
    } else {
      all.emplace_back(info_of(column).name);
    }
  }
  return all;
}

Layout make_layout(Format format, ColumnSet requested, std::vector<std::string> counters, bool strict) {
  Layout layout{format, {}, std::move(counters)};
  for (const ColumnInfo& info : column_table) {
    if (info.option.empty() || requested[index_of(info.column)]) layout.columns.push_back(info.column);
  }
  if (format == Format::csv && !strict) {
    for (const Column needed : {Column::streamid, Column::gpustarttimestamp}) {
      if (!requested[index_of(needed)]) layout.columns.push_back(needed);
    }
  }
  return layout;
}

}  // namespace cuprofile
