#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "shim/cupti/source_map.hpp"
#include "shim/output/collector.hpp"

namespace cuprofile {

/// `sourcelines`: each log's SASS counters by kernel and source line.
class SourceLines : public Collector {
 public:
  explicit SourceLines(const Cupti& cupti) : sources_(cupti) {}

  const SideTable* table() const override { return &source_lines_table; }
  void module_loaded(std::string_view cubin) override { sources_.add_module(cubin); }
  void add(const Activity& activity) override;
  std::optional<std::string> contents(const Context& context, const CounterPlan& plan) override;

 private:
  /// File, line, function and address. Either the first two are set, or the last two, or none.
  using Place = std::tuple<std::string, std::uint32_t, std::string, std::uint32_t>;
  using Totals = std::vector<std::uint64_t>;

  struct Lines {
    std::map<std::pair<std::string_view, Place>, Totals> by_place;
    std::map<std::tuple<const char*, const CodeFunction*, std::uint32_t>, Totals*> by_instruction;
  };

  Place place_of(const Instruction& instruction);

  SourceMap sources_;
  std::map<const Context*, Lines> contexts_;
};

}  // namespace cuprofile
