#include <fmt/format.h>

#include "cli/output/safe_text.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/units.hpp"
#include "cli/render/render.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::size_t least_name_width = 20;

std::string format_number(double number, const Section::Column& column) {
  switch (column.unit) {
    case Unit::time:
      return format_time(number);
    case Unit::bytes:
      return format_bytes(number);
    case Unit::bandwidth:
      return format_bandwidth(number);
    case Unit::percent:
      return fmt::format("{:.{}f}%", number, column.percent_decimals);
    case Unit::name:
    case Unit::text:
    case Unit::count:
      break;
  }
  return format_count(number);
}

std::string text_of(const Section::Column& column, std::size_t row) {
  const Cell& cell = column.cells[row];
  if (const auto* text = std::get_if<std::string>(&cell.value)) return *text;
  if (const auto* number = std::get_if<double>(&cell.value))
    return concat(cell.mark, format_number(*number, column));
  if (const auto* whole = std::get_if<std::uint64_t>(&cell.value)) {
    // A double would round a count above 2^53.
    return concat(cell.mark, column.unit == Unit::count ? concat(*whole)
                                                        : format_number(static_cast<double>(*whole), column));
  }
  return {};
}

/// The columns of a section that the text shows.
struct TextColumns {
  explicit TextColumns(const Section& section) {
    for (const Section::Column& column : section.columns) {
      if (column.heading.empty() || column.shown == Shown::page_only) continue;
      if (column.unit == Unit::name) {
        name = &column;
      } else {
        others.push_back(&column);
      }
    }
    if (name == nullptr || others.empty())
      throw std::logic_error(concat("the section '", section.title, "' needs a name and one more column"));
  }

  const Section::Column* name = nullptr;
  std::vector<const Section::Column*> others;
};

std::string table_of(const TextColumns& columns, std::size_t rows, std::size_t width) {
  std::vector<std::string> headings;
  headings.reserve(columns.others.size());
  for (const Section::Column* column : columns.others)
    headings.push_back((column->unit == Unit::text ? "<" : "") + column->heading);
  Table table(headings, columns.name->heading);
  for (std::size_t row = 0; row < rows; ++row) {
    std::vector<std::string> cells;
    cells.reserve(columns.others.size());
    for (const Section::Column* column : columns.others) cells.push_back(text_of(*column, row));
    table.add(std::move(cells), text_of(*columns.name, row));
  }
  return table.render(width);
}

std::string list_of(const TextColumns& columns, std::size_t rows, std::size_t width) {
  const auto labelled = std::span(columns.others).subspan(1);
  std::size_t label_width = 0;
  for (const Section::Column* column : labelled)
    label_width = std::max(label_width, column->heading.size() + 1);

  std::string text;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string number = concat(row + 1, ". ");
    const std::string lead = concat(number, printable(text_of(*columns.others.front(), row)), " in ");
    const std::size_t room = std::max(width, lead.size() + least_name_width) - lead.size();
    text += concat(lead, fit_name(printable(text_of(*columns.name, row)), room), "\n");
    for (const Section::Column* column : labelled) {
      const std::string label =
          fmt::format("{:{}}{:{}} ", "", number.size(), column->heading + ':', label_width);
      if (const std::string cell = text_of(*column, row); !cell.empty()) text += wrap(label, cell, width);
    }
  }
  return text;
}

std::string text_of(const Section& section, std::size_t width, bool all) {
  std::string text;
  if (section.rows() > 0 && section.shown != Shown::page_only) {
    const TextColumns columns(section);
    const std::size_t rows = all ? section.rows() : std::min(section.rows(), section.brief_rows);
    text += '\n' + wrap("", section.title, width);
    text += section.layout == Layout::list ? list_of(columns, rows, width) : table_of(columns, rows, width);
    if (rows < section.rows())
      text += concat("... and ", section.rows() - rows, " more, which --all shows\n");
  }
  for (const auto& [mark, note] : section.notes)
    text += mark.empty() ? '\n' + wrap("", note, width) : wrap(mark + ' ', note, width);
  return text;
}

}  // namespace

std::string render_text(std::span<const Section> sections, std::size_t width, bool all) {
  std::string text;
  for (const Section& section : sections) text += text_of(section, width, all);
  return text;
}

}  // namespace cuprofile::cli
