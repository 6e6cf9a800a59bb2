#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "shim/counting/evaluate.hpp"

namespace cuprofile {

struct Cupti;

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
};

/// Finds the source line of an instruction in the modules that the process has loaded. For any thread.
class SourceMap {
 public:
  explicit SourceMap(const Cupti& cupti) : cupti_(cupti) {}

  /// Keeps a copy: the module may be long gone when its lines are asked for.
  void add_module(std::string_view cubin);

  /// Nothing if its module was built without `-lineinfo`.
  std::optional<SourceLine> find(const Instruction& instruction) const;

 private:
  const Cupti& cupti_;
  mutable std::mutex mutex_;
  std::map<std::uint32_t, std::string> cubins_;  ///< By the low half of their CRC, as SASS metrics give it.
  std::size_t bytes_ = 0;
};

}  // namespace cuprofile
