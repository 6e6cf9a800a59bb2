#include "shim/cupti/line_table.hpp"

#include <algorithm>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

constexpr std::string_view section_name = ".debug_line";

// From DWARF 2, section 6.2.
enum Opcode : std::uint8_t {
  extended = 0,
  copy = 1,
  advance_pc = 2,
  advance_line = 3,
  set_file = 4,
  const_add_pc = 8,
  fixed_advance_pc = 9
};
enum ExtendedOpcode : std::uint8_t { end_sequence = 1, set_address = 2, nvidia_inlined_call = 0x90 };

std::uint64_t take_leb128(std::string_view& bytes, bool is_signed = false) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64;) {
    const auto byte = take_value<std::uint8_t>(bytes);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    shift += 7;
    if (byte >= 0x80) continue;
    if (is_signed && shift < 64 && (byte & 0x40) != 0) value |= ~std::uint64_t{0} << shift;
    break;
  }
  return value;
}

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(taken.size());
  return taken;
}

std::string_view take_string(std::string_view& bytes) {
  const std::string_view text = take_bytes(bytes, bytes.find('\0'));
  take_bytes(bytes, 1);
  return text;
}

std::vector<std::string> take_file_names(std::string_view& header) {
  std::vector<std::string_view> directories;
  for (std::string_view name; !(name = take_string(header)).empty();) directories.push_back(name);
  std::vector<std::string> files;
  for (std::string_view name; !(name = take_string(header)).empty();) {
    const std::uint64_t directory = take_leb128(header) - 1;
    take_leb128(header);  // Its time and its size.
    take_leb128(header);
    const bool is_whole = name.starts_with('/') || directory >= directories.size();
    files.push_back(is_whole ? std::string(name) : concat(directories[directory], "/", name));
  }
  return files;
}

}  // namespace

LineTable::LineTable(const Cubin& cubin, std::string_view function) {
  for (std::string_view units = cubin.section(section_name); !units.empty();) {
    const auto length = take_value<std::uint32_t>(units);
    if (read_unit(cubin, take_bytes(units, length), function)) return;
  }
  rows_.clear();
}

bool LineTable::read_unit(const Cubin& cubin, std::string_view unit, std::string_view function) {
  const auto version = take_value<std::uint16_t>(unit);
  const auto header_length = take_value<std::uint32_t>(unit);
  std::string_view header = take_bytes(unit, header_length);
  const auto address_unit = take_value<std::uint8_t>(header);
  take_bytes(header, version >= 4 ? 2 : 1);
  const auto line_base = take_value<std::int8_t>(header);
  const auto line_range = take_value<std::uint8_t>(header);
  const auto first_special = take_value<std::uint8_t>(header);
  if (version < 2 || version > 4 || line_range == 0 || first_special == 0) return false;
  const std::string_view operand_counts = take_bytes(header, first_special - 1U);
  files_ = take_file_names(header);

  // Each function is one sequence, whose address is left to the loader.
  bool is_wanted = false;
  Row row;
  const auto add_lines = [&row](std::uint64_t lines) {
    row.line = static_cast<std::int64_t>(static_cast<std::uint64_t>(row.line) + lines);
  };
  for (rows_.clear(); !unit.empty();) {
    const auto opcode = take_value<std::uint8_t>(unit);
    if (opcode >= first_special || opcode == const_add_pc) {
      const unsigned special = (opcode >= first_special ? opcode : 255U) - first_special;
      row.address += std::uint64_t{special / line_range} * address_unit;
      if (opcode < first_special) continue;
      add_lines(static_cast<std::uint64_t>(std::int64_t{line_base} + special % line_range));
      rows_.push_back(row);
    } else if (opcode == copy) {
      rows_.push_back(row);
    } else if (opcode == advance_pc) {
      row.address += take_leb128(unit) * address_unit;
    } else if (opcode == fixed_advance_pc) {
      row.address += take_value<std::uint16_t>(unit);
    } else if (opcode == advance_line) {
      add_lines(take_leb128(unit, true));
    } else if (opcode == set_file) {
      row.file = take_leb128(unit);
    } else if (opcode != extended) {
      std::string_view count =
          operand_counts.substr(std::min<std::size_t>(opcode - 1U, operand_counts.size()));
      for (int left = take_value<std::uint8_t>(count); left > 0; --left) take_leb128(unit);
    } else {
      const std::uint64_t length = take_leb128(unit);
      std::string_view operands = take_bytes(unit, length);
      const auto kind = take_value<std::uint8_t>(operands);
      if (kind == nvidia_inlined_call) row.inlined_at = take_leb128(operands);
      if (kind == set_address) {
        const auto offset = static_cast<std::uint64_t>(operands.data() - cubin.section(section_name).data());
        is_wanted = cubin.symbol_relocated_at(section_name, offset) == function;
        row.address = take_value<std::uint64_t>(operands);
      }
      if (kind != end_sequence) continue;
      if (is_wanted) return true;
      rows_.clear();
      row = {};
    }
  }
  return false;
}

std::vector<SourceLine> LineTable::inline_stack(std::uint64_t offset) const {
  const auto after =
      std::find_if(rows_.begin(), rows_.end(), [offset](const Row& row) { return row.address > offset; });
  std::vector<SourceLine> stack;
  for (auto number = static_cast<std::uint64_t>(after - rows_.begin()); number > 0;) {
    const Row& row = rows_[number - 1];
    if (row.file - 1 >= files_.size()) break;
    stack.push_back({files_[row.file - 1], static_cast<std::uint32_t>(row.line)});
    number = row.inlined_at < number ? row.inlined_at : 0;
  }
  return stack;
}

}  // namespace cuprofile
