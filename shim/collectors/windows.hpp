#pragma once

#include <map>

#include "shim/output/run.hpp"

namespace cuprofile {

/// `tracesample`: a line for each window, and in the notes how to scale the rows.
class WindowsTable : public Collector {
 public:
  explicit WindowsTable(const Run& run) : run_(run) {}

  const SideTable* table() const override { return &windows_table; }
  void add(const Activity& activity) override;
  void poll(const Pass& pass, SideFile* file) override;
  void annotate(Notes& notes) const override;

 private:
  struct FirstWindow {
    std::uint64_t rows = 0;
    bool is_over = false;
  };

  const Run& run_;
  std::map<unsigned, FirstWindow> contexts_;  ///< By number.
  std::optional<double> scale_ = 1;
  bool has_ended_ = false;
};

}  // namespace cuprofile
