#pragma once

#include "common/settings/settings.hpp"
#include "shim/output/collector.hpp"
#include "shim/support/messages.hpp"

namespace cuprofile {

/// `nvtx`: a line for each range, with the work that was launched inside it.
class NvtxTable : public Collector {
 public:
  NvtxTable(const Settings& settings, Messages& messages) : settings_(settings), messages_(messages) {}

  const SideTable* table() const override { return &nvtx_ranges_table; }
  void add(const Activity& activity) override;
  void poll(const Pass& pass, SideFile* file) override;

 private:
  const Settings& settings_;
  Messages& messages_;
};

}  // namespace cuprofile
