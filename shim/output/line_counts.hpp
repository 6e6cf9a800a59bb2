#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "shim/counting/evaluate.hpp"
#include "shim/cupti/source_map.hpp"

namespace cuprofile {

/// One log's counters by kernel and source line, summed over its rows.
class LineCounts {
 public:
  LineCounts(const CounterPlan& plan, const SourceMap& sources) : plan_(plan), sources_(sources) {}

  /// `method` lasts as long as the process.
  void add(std::string_view method, const std::vector<Share>& shares);

  /// The whole file.
  std::string format() const;

 private:
  /// File, line, function and address. Either the first two are set, or the last two, or none.
  using Place = std::tuple<std::string, std::uint32_t, std::string, std::uint32_t>;
  using Totals = std::vector<std::uint64_t>;

  Place place_of(const Instruction& instruction) const;

  const CounterPlan& plan_;
  const SourceMap& sources_;
  std::map<std::pair<std::string_view, Place>, Totals> lines_;
  std::map<std::tuple<const char*, const CodeFunction*, std::uint32_t>, Totals*> by_instruction_;
};

}  // namespace cuprofile
