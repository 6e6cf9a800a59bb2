#include "shim/counting/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

constexpr std::uint64_t warp_size = 32;

/// What one instruction adds to a counter, and to what the counter is divided by.
struct Part {
  std::uint64_t value = 0;
  std::uint64_t divisor = 0;
};

Part part_at(const SassFormula& formula, const std::vector<std::uint64_t>& metrics) {
  const auto sum = [&metrics](const std::vector<std::size_t>& positions) {
    std::uint64_t total = 0;
    for (const std::size_t position : positions) total += metrics[position];
    return total;
  };
  if (!formula.at.empty() && sum(formula.at) == 0) return {};
  if (!formula.with.empty() && sum(formula.with) == 0) return {};
  std::uint64_t added = sum(formula.add);
  if (!formula.widths.empty()) {
    const auto width =
        std::ranges::find_if(formula.widths, [&](std::size_t position) { return metrics[position] > 0; });
    if (width == formula.widths.end()) return {};
    added <<= width - formula.widths.begin();
  }
  return {added - std::min(added, sum(formula.subtract)), sum(formula.per)};
}

void divide_rates(const CounterPlan& plan, const std::vector<std::uint64_t>& divisors,
                  std::vector<CounterValue>& values) {
  for (std::size_t c = 0; c < plan.counters.size(); ++c) {
    const PlannedCounter& counter = plan.counters[c];
    const auto* total = std::get_if<std::uint64_t>(&values[c]);
    if (total == nullptr || counter.sass.per.empty()) continue;
    values[c] = divisors[c] == 0
                    ? counter.sass.if_none
                    : counter.scale * static_cast<double>(*total) / static_cast<double>(divisors[c]);
  }
}

bool comes_first(const SassSample& a, const SassSample& b) {
  if (a.instruction.function != b.instruction.function) {
    return std::less<>()(a.instruction.function, b.instruction.function);
  }
  return a.instruction.offset < b.instruction.offset;
}

CounterValue hardware_value(const PlannedCounter& counter, const std::vector<double>& readings) {
  double reading = 0;
  for (const std::size_t position : counter.hardware) reading += readings.at(position);
  if (!std::isfinite(reading)) return {};
  if (counter.is_rate) return reading * counter.scale;
  if (reading < 0 || reading >= 0x1p63) return {};
  return static_cast<std::uint64_t>(std::llround(reading));
}

}  // namespace

Measurement evaluate(const CounterPlan& plan, std::vector<SassSample>& samples,
                     const std::vector<double>& hardware, bool with_shares) {
  Measurement result;
  result.values.resize(plan.counters.size());
  for (std::size_t c = 0; c < plan.counters.size(); ++c) {
    const PlannedCounter& counter = plan.counters[c];
    if (!counter.hardware.empty()) {
      result.values[c] = hardware_value(counter, hardware);
      const auto* count = std::get_if<std::uint64_t>(&result.values[c]);
      if (with_shares && counter.instruments() && count != nullptr && *count > 0)
        result.shares.push_back({{}, c, *count});
    } else if (counter.instruments()) {
      result.values[c] = std::uint64_t{0};
    }
  }

  for (const SassSample& sample : samples) {
    for (std::size_t c = 0; c < plan.counters.size(); ++c) {
      if (sample.value == 0 || result.values[c] == CounterValue{} ||
          !is_among(sample.metric, plan.counters[c].sass.unless))
        continue;
      result.values[c] = {};
      ++result.missed_bulk_copies;
    }
  }

  std::sort(samples.begin(), samples.end(), comes_first);
  std::vector<std::uint64_t> metrics;
  std::vector<std::uint64_t> divisors(plan.counters.size());
  for (auto sample = samples.begin(); sample != samples.end();) {
    const Instruction instruction = sample->instruction;
    metrics.assign(plan.sass_metrics.size(), 0);
    for (; sample != samples.end() && sample->instruction == instruction; ++sample) {
      metrics[sample->metric] += sample->value;
    }
    for (std::size_t c = 0; c < plan.counters.size(); ++c) {
      auto* total = std::get_if<std::uint64_t>(&result.values[c]);
      const auto [value, divisor] = part_at(plan.counters[c].sass, metrics);
      divisors[c] += divisor;
      if (total == nullptr || value == 0) continue;
      *total += value;
      if (with_shares && plan.counters[c].has_source_lines())
        result.shares.push_back({instruction, c, value});
    }
  }
  divide_rates(plan, divisors, result.values);
  return result;
}

void fill_launch_counters(const CounterPlan& plan, const KernelShape& shape,
                          std::vector<CounterValue>& values) {
  const std::uint64_t blocks = std::uint64_t{shape.grid[0]} * shape.grid[1] * shape.grid[2];
  const std::uint64_t threads = std::uint64_t{shape.block[0]} * shape.block[1] * shape.block[2];
  for (std::size_t c = 0; c < plan.counters.size(); ++c) {
    switch (plan.counters[c].launch) {
      case LaunchQuantity::blocks:
        values[c] = blocks;
        break;
      case LaunchQuantity::warps:
        values[c] = blocks * ((threads + warp_size - 1) / warp_size);
        break;
      case LaunchQuantity::threads:
        values[c] = blocks * threads;
        break;
      case LaunchQuantity::none:
        break;
    }
  }
}

}  // namespace cuprofile
