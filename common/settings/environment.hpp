#pragma once

#include <cstdlib>
#include <functional>
#include <string>

namespace cuprofile {

/// A variable's value. Unset and empty are the same.
using Environment = std::function<std::string(const std::string& name)>;

inline std::string process_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

}  // namespace cuprofile
