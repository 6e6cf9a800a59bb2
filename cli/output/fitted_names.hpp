#pragma once

#include <map>
#include <string>
#include <vector>

namespace cuprofile::cli {

/// The texts of one column, such as ranges or files, each as `fit_name` gives it. Those that would then read
/// the same lose the start that they share instead.
class FittedNames {
 public:
  FittedNames(const std::vector<std::string>& names, std::size_t width);

  /// One of those given. The result is `printable`.
  const std::string& of(const std::string& name) const { return fitted_.at(name); }

 private:
  std::map<std::string, std::string> fitted_;
};

}  // namespace cuprofile::cli
