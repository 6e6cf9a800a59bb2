#include "cli/reader/plain_row.hpp"

#include <cstring>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

// Each `take` reads at `at`, and moves it past what it read.

inline bool take_digits(const char*& at, const char* end, std::ptrdiff_t most, std::uint64_t& value) {
  const char* first = at;
  for (value = 0; at != end && is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return at != first && at - first <= most;
}

inline bool take_three_decimals(const char*& at, const char* end, std::uint16_t& value) {
  if (end - at < 4 || at[0] != '.' || !is_digit(at[1]) || !is_digit(at[2]) || !is_digit(at[3])) return false;
  value = static_cast<std::uint16_t>((at[1] - '0') * 100 + (at[2] - '0') * 10 + (at[3] - '0'));
  at += 4;
  return true;
}

constexpr auto hex_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(0xff);
  for (std::uint8_t digit = 0; digit < 16; ++digit) values["0123456789abcdef"[digit]] = digit;
  return values;
}();

inline bool take_hex(const char*& at, const char* end, std::uint64_t& value) {
  if (end - at < 16) return false;
  unsigned seen = 0;
  value = 0;
  for (int i = 0; i < 16; ++i) {
    const std::uint8_t digit = hex_values[static_cast<unsigned char>(at[i])];
    seen |= digit;
    value |= std::uint64_t{digit} << (60 - 4 * i);
  }
  at += 16;
  return seen < 16;
}

inline bool take_text(const char*& at, const char* end, std::string_view text) {
  if (!std::string_view(at, end).starts_with(text)) return false;
  at += text.size();
  return true;
}

/// A method ends at `stop`, the other cells where their digits do.
[[gnu::always_inline]] inline bool take_cell(const char*& at, const char* end, char stop, const Field& field,
                                             Record& record) {
  std::uint64_t value = 0;
  std::uint16_t thousandths = 0;
  switch (field.type) {
    case CellType::method: {
      const auto* found = static_cast<const char*>(std::memchr(at, stop, end - at));
      record.method = {at, found != nullptr ? found : end};
      at += record.method.size();
      return true;
    }
    case CellType::counter:
      if (!take_digits(at, end, 19, value)) return false;
      take_three_decimals(at, end, thousandths);
      record.counters[field.counter] = Decimal{value, thousandths};
      record.slowed |= field.slows;
      return true;
    case CellType::hex:
      if (!take_hex(at, end, value)) return false;
      break;
    case CellType::thousandths:
      if (!take_digits(at, end, 12, value) || !take_three_decimals(at, end, thousandths)) return false;
      value = value * 1000 + thousandths;
      break;
    case CellType::integer:
      if (!take_digits(at, end, 19, value)) return false;
      break;
    case CellType::ignored:
      return false;
  }
  record.set(field.column, value);
  return true;
}

bool read_csv(const char* at, const char* end, const Segment& segment, Record& record) {
  const char separator = segment.separator;
  for (const Field& field : segment.fields) {
    if (at == end) return true;
    if (*at != separator && !take_cell(at, end, separator, field, record)) return false;
    if (at == end) return true;
    if (*at++ != separator) return false;
  }
  return false;
}

/// Keys come in the order of the column line, except that the two cache configurations are swapped.
bool read_key_value(const char* at, const char* end, const Segment& segment, Record& record) {
  const std::vector<Field>& fields = segment.fields;
  const auto key_of = [](const Field& field) {
    return field.column == Column::counters ? std::string_view(field.name) : info_of(field.column).key;
  };
  std::size_t next = 0;
  while (at != end) {
    const auto* equals = static_cast<const char*>(std::memchr(at, '=', end - at));
    if (equals == nullptr) return false;
    const std::string_view key(at, equals);
    std::size_t i = next;
    while (i < fields.size() && key_of(fields[i]) != key) ++i;
    if (i == fields.size() || record.has(fields[i].column)) return false;

    at = equals;
    if (!take_text(at, end, "=[ ") || !take_cell(at, end, ' ', fields[i], record)) return false;
    while (take_text(at, end, ", ")) {
      ++i;
      if (i == fields.size() || key_of(fields[i]) != key || !take_cell(at, end, ' ', fields[i], record))
        return false;
    }
    if (!take_text(at, end, " ]")) return false;
    take_text(at, end, " ");
    if (fields[i].column != Column::cacheconfigrequested) next = i + 1;
  }
  return true;
}

}  // namespace

bool is_plausible_method(std::string_view method) {
  if (method.empty() || method[0] == '#') return false;
  // A method that is only a number is the tail of a torn row. NUL bytes appear where two processes wrote the
  // same file.
  if ((is_digit(method[0]) || method[0] == '.') &&
      method.find_first_not_of("0123456789.abcdef") == method.npos) {
    return false;
  }
  return method.find('\0') == std::string_view::npos;
}

bool read_plain_row(std::string_view line, const Segment& segment, Record& record) {
  const char* end = line.data() + line.size();
  const bool key_value = line.ends_with("] ") || line.ends_with(']');
  const bool read = key_value ? read_key_value(line.data(), end, segment, record)
                              : read_csv(line.data(), end, segment, record);
  const std::string_view method = record.method;
  return read && record.has(Column::gputime) &&
         record.has(Column::gpustarttimestamp) == segment.has(Column::gpustarttimestamp) &&
         is_plausible_method(method) && method.front() != '"' && method.front() != ' ' &&
         method.back() != ' ';
}

}  // namespace cuprofile::cli
