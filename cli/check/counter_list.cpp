#include "cli/check/counter_list.hpp"

#include <fmt/format.h>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

std::optional<std::string> refusal_of(std::string_view counter, NamedChip& chip) {
  const CounterPlan plan = plan_counters(Config{.counters = {{std::string(counter)}}}, &chip);
  return plan.rejections.empty() ? std::nullopt : std::optional(plan.rejections[0].reason);
}

std::string nearest_on(const RetiredCounter& retired, NamedChip* chip) {
  for (const std::string_view name : split(retired.nearest, " ")) {
    if (chip != nullptr && !refusal_of(name, *chip)) return std::string(name);
  }
  return retired.nearest_text();
}

/// Sets the names of counters and metrics as code, and drops the prefix that all SASS metrics share.
std::string with_code_spans(std::string_view text) {
  std::vector<std::string> words;
  for (std::string_view word : split(text, " ")) {
    const bool is_name = contains(word, "_");
    const bool closes = is_name && word.ends_with(')');
    if (closes) word.remove_suffix(1);
    if (word.starts_with(sass_prefix)) word.remove_prefix(sass_prefix.size());
    words.push_back(is_name ? concat("`", word, closes ? "`)" : "`") : std::string(word));
  }
  return join(words, " ");
}

}  // namespace

std::string counters_as_text(NamedChip* chip) {
  std::string text;
  for (const CounterInfo& counter : counter_catalog()) {
    text += fmt::format("{}\n    {}\n    {}: {}\n", counter.name, counter.meaning, counter.source(),
                        counter.recipe());
    if (const auto refusal = chip != nullptr ? refusal_of(counter.name, *chip) : std::nullopt) {
      text += fmt::format("    not available: {}\n", *refusal);
    }
  }
  text += "\nOld names without an equivalent\n\n";
  for (const RetiredCounter& retired : retired_counters()) {
    text += fmt::format("{}\n    {}\n    nearest: {}\n", retired.pattern, retired.reason,
                        nearest_on(retired, chip));
  }
  text +=
      "\nAny CUPTI metric, such as dram__bytes_read.sum, is a counter too; --chip NAME --metrics lists "
      "them.\n";
  if (chip != nullptr) {
    text += fmt::format(
        "Hardware counters were judged for {}. Which SASS counters it has is known only on the GPU.\n",
        chip->name());
  }
  return text;
}

std::string counters_as_markdown() {
  std::string text = "| Counter | Meaning | Source | Recipe | Viewer |\n|---|---|---|---|---|\n";
  for (const CounterInfo& counter : counter_catalog()) {
    text += fmt::format("| `{}` | {} | {} | {} | {} |\n", counter.name, counter.meaning, counter.source(),
                        with_code_spans(counter.recipe()), counter.viewer ? "shown" : "");
  }
  text += "\n| Old name | Why it has no equivalent | Nearest |\n|---|---|---|\n";
  for (const RetiredCounter& retired : retired_counters()) {
    text += fmt::format("| `{}` | {} | {} |\n", retired.pattern, with_code_spans(retired.reason),
                        with_code_spans(retired.nearest_text()));
  }
  return text;
}

}  // namespace cuprofile::cli
