#include "cli/reader/record.hpp"

#include <fmt/format.h>

namespace cuprofile::cli {

std::string to_string(Decimal value) {
  if (value.thousandths == 0) return std::to_string(value.whole);
  return fmt::format("{}.{:03}", value.whole, value.thousandths);
}

std::string_view name_of(Kind kind) {
  return kind == Kind::kernel ? "kernel" : kind == Kind::copy ? "copy" : "memset";
}

// The old driver's `memset32_aligned1D` and the like were kernels, and so is a user's `memcpy_rows`.
Kind kind_of(std::string_view method) {
  if (method == "memset") return Kind::memset;
  const bool named_ends = method.starts_with("memcpy") && method.size() >= 10 && method.substr(7, 2) == "to";
  return named_ends || method == "memcopy" ? Kind::copy : Kind::kernel;
}

}  // namespace cuprofile::cli
