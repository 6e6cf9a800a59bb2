#include "shim/output/line_counts.hpp"

#include <array>

#include "common/format/escape.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

std::string hex(std::uint32_t value) {
  std::array<char, 8> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
}

}  // namespace

void LineCounts::add(std::string_view method, const std::vector<Share>& shares) {
  for (const Share& share : shares) {
    Totals*& totals = by_instruction_[{method.data(), share.instruction.function, share.instruction.offset}];
    if (totals == nullptr) {
      totals =
          &lines_.try_emplace({method, place_of(share.instruction)}, plan_.counters.size()).first->second;
    }
    (*totals)[share.counter] += share.value;
  }
}

std::string LineCounts::format() const {
  std::string text = concat("method,file,line,function,address,", join(plan_.slowing_names(), ","), "\n");
  for (const auto& [key, totals] : lines_) {
    const auto& [file, line, function, address] = key.second;
    text += concat(key.first, ",", escape_cell(file), ",", line > 0 ? concat(line) : "", ",",
                   escape_cell(function), ",", function.empty() ? "" : hex(address));
    for (std::size_t c = 0; c < totals.size(); ++c) {
      if (plan_.counters[c].slows()) text += concat(",", totals[c]);
    }
    text += '\n';
  }
  return text;
}

LineCounts::Place LineCounts::place_of(const Instruction& instruction) const {
  if (instruction.function == nullptr) return {};
  if (const std::optional<SourceLine> source = sources_.find(instruction))
    return {source->file, source->line, "", 0};
  return {"", 0, instruction.function->name, instruction.offset};
}

}  // namespace cuprofile
