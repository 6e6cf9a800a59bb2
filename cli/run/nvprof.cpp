#include "cli/run/nvprof.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string_view>

#include "common/support/text.hpp"

namespace cuprofile::cli {

std::string counter_list(const std::string& names) {
  static const std::map<std::string_view, std::string_view> counters_behind = {
      {"gld_efficiency", "gld_coherent,gld_incoherent"},
      {"gst_efficiency", "gst_coherent,gst_incoherent"},
      {"branch_efficiency", "branch,divergent_branch"},
  };
  std::vector<std::string_view> counters = split(names, ", ");
  for (std::string_view& name : counters) {
    if (name == "all") {
      throw std::runtime_error(
          "`all` would need every kernel replayed. Name some: `cuprofile counters` lists them");
    }
    if (const auto found = counters_behind.find(name); found != counters_behind.end()) name = found->second;
  }
  return join(counters, ",");
}

std::string device_list(const std::string& devices) { return devices == "all" ? "" : devices; }

std::string switch_digit(const std::string& value) {
  if (value != "on" && value != "off") throw std::runtime_error(concat("expected on or off, not ", value));
  return value == "on" ? "1" : "0";
}

std::string kernel_pattern(const std::string& filter) {
  // A C++ name has its colons in pairs, and so has a character class.
  if (std::count(filter.begin(), filter.end(), ':') % 2 == 0) return filter;
  const std::size_t first = filter.find(':');
  const std::size_t second = filter.find(':', first + 1);
  const std::size_t last = filter.rfind(':');
  if (second == std::string::npos) return filter;
  if (second != 1 || last + 1 != filter.size()) {
    throw std::runtime_error(
        concat("--kernels ", filter,
               ": kernels are chosen by name alone, not by context, stream or invocation. "
               "--sample N counts each kernel's first launch and every Nth after it"));
  }
  return last == 2 ? "." : filter.substr(2, last - 2);
}

}  // namespace cuprofile::cli
