#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/profile/profile.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::library_kernels {

/// Kernels of one sort, whose times add up to one finding.
struct KernelGroup {
  std::vector<const Activity*> kernels;  ///< The largest first.
  double ns = 0;
  std::string evidence;
};

/// None if they take less than that share of the time after start-up. `noun` is what one of them is called.
std::optional<KernelGroup> find_group(const Profile& profile,
                                      const std::function<bool(const Activity&)>& is_one, const char* noun,
                                      double least_share);

inline bool has_any_mark(const Activity& kernel, std::span<const std::string_view> marks) {
  return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(kernel.name, mark); });
}

}  // namespace cuprofile::cli::library_kernels
