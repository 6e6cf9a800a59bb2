#pragma once

#include <cstdint>
#include <string>

namespace cuprofile {

/// A function in one compiled module.
struct CodeFunction {
  std::uint32_t module_crc = 0;
  std::string name;
};

struct Instruction {
  const CodeFunction* function = nullptr;  ///< Lives as long as the process. Null stands for no instruction.
  std::uint32_t offset = 0;

  bool operator==(const Instruction&) const = default;
};

}  // namespace cuprofile
