#pragma once

#include <string>

// Values of nvprof's flags that mean something else here.
namespace cuprofile::cli {

/// A list of counters in which a metric such as `gld_efficiency` is replaced by the counters behind it.
std::string counter_list(const std::string& names);

/// Empty for `all`, which needs no config line.
std::string device_list(const std::string& devices);

/// 1 for `on`, 0 for `off`. Throws for anything else.
std::string switch_digit(const std::string& value);

/// The regular expression in a value of --kernels, which may read `CONTEXT:STREAM:NAME:INVOCATION`.
/// Throws if it selects by anything but the name.
std::string kernel_pattern(const std::string& filter);

}  // namespace cuprofile::cli
