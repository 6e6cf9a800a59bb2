#include "shim/session/announcements.hpp"

#include <map>

#include "common/support/text.hpp"

namespace cuprofile {

void announce_settings(const Settings& settings, Messages& messages) {
  const bool aloud = settings.speaks_for_the_job();
  for (const std::string& complaint : settings.complaints) messages.say(complaint, aloud);
  for (const Rejection& rejection : all_rejections(settings.config, plan_counters(settings.config))) {
    messages.say(rejection.message(), aloud);
  }
}

void announce_refusals(const CounterPlan& plan, Messages& messages) {
  std::map<std::string, Rejection> by_reason;
  for (const Rejection& rejection : plan.rejections) {
    if (rejection.cause != Rejection::Cause::device) continue;
    const auto [known, is_new] = by_reason.emplace(rejection.reason, rejection);
    if (!is_new) known->second.entry.text += ", " + rejection.entry.text;
  }
  for (const auto& [reason, rejection] : by_reason) messages.say(rejection.message());
}

void announce_slowing(const Settings& settings, Messages& messages) {
  messages.say(
      settings.samples()
          ? "counting slows a kernel, so gputime is the kernel's own only in rows without counts"
          : "counting slows each kernel, so its gputime is not its own; for true times beside the counts, "
            "add the config line 'counterbudget 2' or 'countersample 100'",
      settings.speaks_for_counting());
}

}  // namespace cuprofile
