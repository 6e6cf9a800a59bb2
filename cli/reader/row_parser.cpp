#include "cli/reader/row_parser.hpp"

#include <fmt/format.h>

#include "cli/reader/plain_row.hpp"
#include "common/format/escape.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::uint64_t most_microseconds = 999'999'999'999;

bool applies_to(Kind kind, const Field& field) {
  const Column column = field.column;
  if (field.type == CellType::ignored) return false;
  if (column == Column::memtransfersize) return kind != Kind::kernel;
  if (column == Column::memtransferdir || column == Column::memtransferhostmemtype) return kind == Kind::copy;
  return kind == Kind::kernel || column <= Column::cputime || column == Column::streamid;
}

/// Whether the cell shows by its length that no digit is missing from its end.
bool is_complete(const Field& field, std::string_view text) {
  if (field.type == CellType::hex) return text.size() == 16;
  if (field.type == CellType::thousandths) return text.size() > 4 && text[text.size() - 4] == '.';
  return field.column == Column::memtransferdir || field.column == Column::memtransferhostmemtype ||
         field.column == Column::cacheconfigexecuted || field.column == Column::cacheconfigrequested;
}

/// The field that a key fills; for a size, the first of its parts.
const Field* field_of_key(std::string_view key, const Segment& segment) {
  const std::optional<Column> column = find_column(key);
  for (const Field& field : segment.fields) {
    const bool named =
        equal_ignoring_case(key, field.name) || equal_ignoring_case(key, info_of(field.column).key);
    if (!key.empty() && (named || field.column == column)) return &field;
  }
  return nullptr;
}

}  // namespace

bool RowParser::parse(const Line& line, const Segment& segment) {
  if (!parse_cells(line, segment)) return false;
  if (segment.exported) record_.slowed = record_.value_or(Column::streamid, 0) >= counted_stream_offset;
  return true;
}

bool RowParser::parse_cells(const Line& line, const Segment& segment) {
  clear(segment);
  if (line.terminated && read_plain_row(line.text, segment, record_)) {
    numbers_.saw_decimal_point();
    full_stamps_ = true;
    return true;
  }

  clear(segment);
  start_rounded_ = false;
  if (!(contains(line.text, "=[ ") ? parse_key_value(line, segment) : parse_csv(line, segment))) {
    return line.terminated ? false : fail("it is cut off: it has no line end");
  }
  if (!is_plausible_method(record_.method)) return fail("it has no method");
  if (!record_.has(Column::gputime)) return fail("it has no gputime");
  if (segment.has(Column::gpustarttimestamp) && !record_.has(Column::gpustarttimestamp) && !start_rounded_) {
    return fail("it has no gpustarttimestamp");
  }
  return true;
}

void RowParser::clear(const Segment& segment) {
  record_.method = {};
  record_.filled = 0;
  record_.slowed = false;
  record_.counters.resize(segment.counters.size());
  for (std::optional<Decimal>& counter : record_.counters) counter.reset();
}

bool RowParser::parse_csv(const Line& line, const Segment& segment) {
  if (!split_cells(line.text, segment.separator, cells_)) return fail("a quote is not closed");
  if (cells_.size() > segment.fields.size()) {
    return fail(fmt::format("it has {} cells for {} columns", cells_.size(), segment.fields.size()));
  }
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (!cells_[i].empty() && !store(segment.fields[i], cells_[i])) return false;
  }
  if (cells_.empty()) return fail("it is empty");

  const Field& last = segment.fields[cells_.size() - 1];
  if (last.type == CellType::hex && full_stamps_ && cells_.back().size() < 16 && !start_rounded_) {
    return fail(last.name + " is cut off");
  }
  // A separator other than the comma means a spreadsheet saved the file, so its last line is whole.
  const bool closed = segment.separator != ',' || line.text.ends_with('"') || line.text.ends_with(',') ||
                      is_complete(last, cells_.back());
  return line.terminated || reaches_last_field(segment, closed);
}

bool RowParser::parse_key_value(const Line& line, const Segment& segment) {
  for (std::string_view rest = trim(line.text); !rest.empty();) {
    const std::size_t open = rest.find("=[");
    const std::size_t close = rest.find(" ]", open);
    if (close == std::string_view::npos) return fail("a field is not closed");
    const std::string_view key = rest.substr(0, open);
    const std::string_view value = trim(rest.substr(open + 2, close - open - 2));
    rest = trim(rest.substr(close + 2));

    const Field* field = field_of_key(key, segment);
    if (field == nullptr && (key == "ndrangesize" || key == "workgroupsize")) continue;
    if (field == nullptr) return fail(fmt::format("'{}' is not on the column line", printable(key, 40)));
    if (contains(value, "=[")) return fail("a field is not closed");
    if (field->type != CellType::integer) {
      if (!store(*field, value)) return false;
      continue;
    }
    const std::string_view shared_key = info_of(field->column).key;
    for (const std::string_view part : split(value, ", ")) {
      if (field == segment.fields.data() + segment.fields.size() ||
          info_of(field->column).key != shared_key) {
        return fail(fmt::format("{} has more parts than the column line", shared_key));
      }
      if (!store(*field++, part)) return false;
    }
  }
  return line.terminated || reaches_last_field(segment, true);
}

bool RowParser::store(const Field& field, std::string_view text) {
  if (field.type == CellType::ignored) return true;
  const bool repeated = field.type == CellType::counter ? record_.counters[field.counter].has_value()
                                                        : record_.has(field.column);
  if (repeated) return fail(fmt::format("it has {} twice", printable(field.name, 40)));
  if (field.type == CellType::hex) return store_hex(field, text);
  if (field.type == CellType::method) {
    record_.method = method_ = text;
    record_.set(Column::method, 0);
    return true;
  }

  const bool is_time = field.type == CellType::thousandths;
  const std::optional<Decimal> number = numbers_.read(text, is_time);
  // A column of remarks that somebody added in a spreadsheet is no reason to lose the row.
  if (!number && field.type == CellType::counter && !is_digit(text.empty() ? '0' : text[0]) && !field.slows)
    return true;
  if (!number || (is_time && number->whole > most_microseconds) ||
      (field.type == CellType::integer && number->thousandths != 0)) {
    return fail(fmt::format("'{}' is no value for {}", printable(text, 40), printable(field.name, 40)));
  }
  if (!is_time && text.find_first_of("eE") != std::string_view::npos) ++rounded_cells_;
  if (field.type == CellType::counter) {
    record_.counters[field.counter] = number;
    record_.slowed |= field.slows;
  } else {
    record_.set(field.column, is_time ? number->whole * 1000 + number->thousandths : number->whole);
  }
  return true;
}

bool RowParser::store_hex(const Field& field, std::string_view text) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  if (text.size() <= 16 && !text.empty() && std::from_chars(text.data(), end, value, 16).ptr == end) {
    record_.set(field.column, value);
    return true;
  }
  // A spreadsheet takes a timestamp without letters for a number, and rounds it. The other cells are good.
  if (contains(text, "E+") || contains(text, "e+")) {
    ++rounded_cells_;
    start_rounded_ = true;
    return true;
  }
  return fail(fmt::format("'{}' is no value for {}", printable(text, 40), field.name));
}

/// Whether a last line without a line end has its last cell, and so was not cut off.
bool RowParser::reaches_last_field(const Segment& segment, bool last_cell_closed) const {
  const Kind kind = kind_of(record_.method);
  const auto last = std::find_if(segment.fields.rbegin(), segment.fields.rend(),
                                 [&](const Field& field) { return applies_to(kind, field); });
  return last_cell_closed && (last->type == CellType::counter ? record_.counters[last->counter].has_value()
                                                              : record_.has(last->column));
}

bool RowParser::fail(std::string why) {
  fault_ = std::move(why);
  return false;
}

}  // namespace cuprofile::cli
