#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "shim/cupti/instruction.hpp"
#include "shim/cupti/line_table.hpp"

namespace cuprofile {

struct Cupti;

/// Whether the file is one of the headers of a CUDA Toolkit or of the system, however that was installed.
bool is_toolkit_header(const std::string& path);

/// Finds the source line of an instruction in the modules that the process has loaded. Any thread may add
/// modules, and one may ask.
class SourceMap {
 public:
  explicit SourceMap(const Cupti& cupti) : cupti_(cupti) {}

  /// Keeps a copy: the module may be long gone when its lines are asked for.
  void add_module(std::string_view cubin);

  /// Whether it has source lines.
  bool has_module(std::uint32_t crc);

  /// Nothing if its module was built without `-lineinfo`. For code that was inlined from the toolkit's
  /// headers, such as `__ldg`, it is the line of the call.
  std::optional<SourceLine> find(const Instruction& instruction);

 private:
  const Cupti& cupti_;
  std::mutex mutex_;
  std::map<std::uint32_t, std::string> cubins_;  ///< By the low half of their CRC, as SASS metrics give it.
  std::size_t bytes_ = 0;

  const CodeFunction* last_function_ = nullptr;
  std::optional<LineTable> last_table_;
};

}  // namespace cuprofile
