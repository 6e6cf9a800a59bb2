#pragma once

#include "common/settings/settings.hpp"
#include "shim/counting/drain_refunds.hpp"
#include "shim/counting/launch_sampler.hpp"
#include "shim/output/collector.hpp"
#include "shim/support/messages.hpp"

namespace cuprofile {

/// `counterbudget`: corrects the budget by what the rows show, and tells the notes how much of it was used.
class CountingCost : public Collector {
 public:
  CountingCost(const Settings& settings, Messages& messages, LaunchSampler& sampler, DrainRefunds& refunds,
               Time start)
      : settings_(settings),
        messages_(messages),
        sampler_(sampler),
        refunds_(refunds),
        start_(start),
        use_{settings.config.counter_budget_percent.value_or(0), 0} {}

  void add(const Activity& activity) override;
  void poll(const Pass& pass, SideFile* file) override;
  void annotate(Notes& notes) const override { notes.budget = use_; }

 private:
  const Settings& settings_;
  Messages& messages_;
  LaunchSampler& sampler_;
  DrainRefunds& refunds_;
  const Time start_;
  Time origin_ = read_both_clocks().unix_epoch();
  BudgetUse use_;
  bool overrun_said_ = false;
};

}  // namespace cuprofile
