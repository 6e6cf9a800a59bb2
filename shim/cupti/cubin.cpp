#include "shim/cupti/cubin.hpp"

#include <elf.h>

#include <map>
#include <set>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

std::string_view part(std::string_view bytes, std::uint64_t offset,
                      std::uint64_t size = std::string_view::npos) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

template <class Value>
Value value_at(std::string_view bytes, std::uint64_t offset) {
  bytes = part(bytes, offset);
  return take_value<Value>(bytes);
}

std::string_view string_at(std::string_view table, std::uint64_t offset) {
  table = part(table, offset);
  return table.substr(0, table.find('\0'));
}

/// `.nv.callgraph` holds pairs of numbers. A pair of 0 and one of these begins a list.
enum CallgraphList : std::int32_t {
  direct_calls = -1,     ///< Caller and callee, as symbols.
  addresses_taken = -2,  ///< A function and the number of its prototype.
  indirect_calls = -3,   ///< A caller and the prototype that it calls.
  addresses_used = -4,   ///< A function and one whose address it takes.
};

}  // namespace

Cubin::Cubin(std::string_view image) {
  const auto header = value_at<Elf64_Ehdr>(image, 0);
  if (!image.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) return;
  architecture_ = header.e_flags >> (header.e_ident[EI_ABIVERSION] < 8 ? 0 : 8) & 0xff;
  const std::string_view headers = part(image, header.e_shoff);
  const auto section_header = [&](std::uint64_t index) {
    return value_at<Elf64_Shdr>(headers, index * sizeof(Elf64_Shdr));
  };
  const auto bytes_of = [&](const Elf64_Shdr& section) {
    return part(image, section.sh_offset, section.sh_size);
  };
  // Beyond 65,279 sections, the first section's header has these two.
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : section_header(0).sh_size;
  const std::string_view names = bytes_of(
      section_header(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : section_header(0).sh_link));
  for (std::uint64_t i = 0; i < std::min(count, headers.size() / sizeof(Elf64_Shdr)); ++i) {
    const Elf64_Shdr section = section_header(i);
    if (section.sh_type == SHT_NOBITS) continue;
    sections_.push_back({string_at(names, section.sh_name), bytes_of(section)});
    if (section.sh_type != SHT_SYMTAB) continue;
    symbols_ = bytes_of(section);
    symbol_names_ = bytes_of(section_header(section.sh_link));
  }
}

std::set<std::string_view> Cubin::symbols_marked(unsigned char mark) const {
  std::set<std::string_view> names;
  for (std::string_view rest = symbols_; !rest.empty();) {
    const auto symbol = take_value<Elf64_Sym>(rest);
    if ((symbol.st_other & mark) != 0) names.insert(string_at(symbol_names_, symbol.st_name));
  }
  return names;
}

std::vector<Cubin::Function> Cubin::functions() const {
  constexpr std::string_view prefix = ".text.";
  constexpr unsigned char entry_mark = 0x10;
  const std::set<std::string_view> kernels = symbols_marked(entry_mark);
  std::vector<Function> found;
  for (const Section& section : sections_) {
    if (!section.name.starts_with(prefix)) continue;
    const std::string_view name = section.name.substr(prefix.size());
    found.push_back({name, section.bytes, kernels.contains(name)});
  }
  return found;
}

// Each entry of `.nv.info` has a byte of format, a byte of attribute, and two of value or of size.
std::vector<Cubin::Frame> Cubin::frames() const {
  constexpr std::uint8_t sized_format = 4;
  constexpr std::uint8_t frame_size_attribute = 0x11;
  std::vector<Frame> found;
  for (std::string_view rest = section(".nv.info"); !rest.empty();) {
    const auto format = take_value<std::uint8_t>(rest);
    const auto attribute = take_value<std::uint8_t>(rest);
    const auto size = take_value<std::uint16_t>(rest);
    if (format != sized_format) continue;
    if (attribute == frame_size_attribute)
      found.push_back({symbol_name(value_at<std::uint32_t>(rest, 0)), value_at<std::uint32_t>(rest, 4)});
    rest = part(rest, size);
  }
  return found;
}

bool Cubin::has_managed_variables() const {
  constexpr unsigned char managed_mark = 0x04;
  return !symbols_marked(managed_mark).empty();
}

std::string_view Cubin::section(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name) return section.bytes;
  }
  return {};
}

std::string_view Cubin::symbol_name(std::uint64_t index) const {
  return string_at(symbol_names_, value_at<Elf64_Sym>(symbols_, index * sizeof(Elf64_Sym)).st_name);
}

std::string_view Cubin::symbol_relocated_at(std::string_view section_name, std::uint64_t offset) const {
  for (const auto& [prefix, size] :
       {std::pair{".rela", sizeof(Elf64_Rela)}, std::pair{".rel", sizeof(Elf64_Rel)}}) {
    const std::string_view entries = section(concat(prefix, section_name));
    for (std::size_t at = 0; at < entries.size(); at += size) {
      const auto entry = value_at<Elf64_Rel>(entries, at);
      if (entry.r_offset == offset) return symbol_name(ELF64_R_SYM(entry.r_info));
    }
  }
  return {};
}

std::vector<std::string_view> Cubin::functions_that_launch() const {
  // A prototype stands between its callers and its functions, under its number plus this.
  constexpr std::int64_t first_prototype = std::int64_t{1} << 32;
  std::multimap<std::int64_t, std::int64_t> callers;
  std::vector<std::int64_t> to_visit;
  std::int32_t list = 0;
  for (std::string_view rest = section(".nv.callgraph"); !rest.empty();) {
    const auto first = take_value<std::uint32_t>(rest);
    const auto second = take_value<std::uint32_t>(rest);
    if (first == 0) {
      list = static_cast<std::int32_t>(second);
    } else if (list == addresses_taken) {
      callers.emplace(first, first_prototype + second);
    } else if (list == indirect_calls) {
      callers.emplace(first_prototype + second, first);
    } else if (list == direct_calls || list == addresses_used) {
      callers.emplace(second, first);
      const std::string_view callee = symbol_name(second);
      const bool is_cudas = callee.starts_with("cuda") || callee.starts_with("__cuda");
      if (is_cudas && (contains(callee, "LaunchDevice") || contains(callee, "GraphLaunch")))
        to_visit.push_back(first);
    }
  }
  std::set<std::int64_t> seen;
  std::vector<std::string_view> names;
  while (!to_visit.empty()) {
    const std::int64_t function = to_visit.back();
    to_visit.pop_back();
    if (!seen.insert(function).second) continue;
    if (function < first_prototype) names.push_back(symbol_name(static_cast<std::uint64_t>(function)));
    for (auto [caller, end] = callers.equal_range(function); caller != end; ++caller)
      to_visit.push_back(caller->second);
  }
  return names;
}

}  // namespace cuprofile
