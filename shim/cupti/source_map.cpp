#include "shim/cupti/source_map.hpp"

#include <cstdlib>
#include <memory>

#include "common/nvidia/library.hpp"

namespace cuprofile {

void SourceMap::add_module(std::string_view cubin) {
  constexpr std::size_t most_bytes = std::size_t{512} << 20;
  // Libraries bring hundreds of megabytes of modules, nearly all without line tables.
  if (!contains(cubin, ".debug_line")) return;
  CUpti_GetCubinCrcParams params{CUpti_GetCubinCrcParamsSize, cubin.size(), cubin.data()};
  cupti_.cubin_crc(&params);
  const std::lock_guard lock(mutex_);
  if (bytes_ + cubin.size() > most_bytes) return;
  if (cubins_.try_emplace(static_cast<std::uint32_t>(params.cubinCrc), cubin).second) bytes_ += cubin.size();
}

std::optional<SourceLine> SourceMap::find(const Instruction& instruction) const {
  std::unique_lock lock(mutex_);
  const auto module = cubins_.find(instruction.function->module_crc);
  if (module == cubins_.end()) return std::nullopt;
  lock.unlock();

  CUpti_GetSassToSourceCorrelationParams params{CUpti_GetSassToSourceCorrelationParamsSize};
  params.cubin = module->second.data();
  params.cubinSize = module->second.size();
  params.functionName = instruction.function->name.c_str();
  params.pcOffset = instruction.offset;
  if (cupti_.source_of_instruction.attempt(&params) != CUPTI_SUCCESS) return std::nullopt;
  const std::unique_ptr<char, decltype(&std::free)> file(params.fileName, std::free);
  const std::unique_ptr<char, decltype(&std::free)> directory(params.dirName, std::free);
  if (!file || params.lineNumber == 0) return std::nullopt;
  const bool is_whole = !directory || *directory == '\0' || *file == '/';
  return SourceLine{is_whole ? file.get() : concat(directory.get(), "/", file.get()), params.lineNumber};
}

}  // namespace cuprofile
