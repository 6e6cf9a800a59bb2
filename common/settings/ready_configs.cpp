#include "common/settings/ready_configs.hpp"

#include <unistd.h>

namespace cuprofile {
namespace {

constexpr ReadyConfig ready_configs[] = {
#include "ready_configs.inc"
};

}  // namespace

std::optional<ReadyConfig> ready_config(const std::string& name) {
  for (const ReadyConfig& config : ready_configs) {
    if (config.file != name && config.file != name + ".cfg") continue;
    const bool is_config_here = access(name.c_str(), F_OK) == 0 && access(name.c_str(), X_OK) != 0;
    if (!is_config_here) return config;
  }
  return std::nullopt;
}

}  // namespace cuprofile
