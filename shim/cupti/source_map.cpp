#include "shim/cupti/source_map.hpp"

#include <fnmatch.h>

#include <cstdlib>
#include <memory>

#include "common/nvidia/library.hpp"
#include "common/nvidia/params.hpp"

namespace cuprofile {

bool is_toolkit_header(const std::string& path) {
  constexpr const char* patterns[] = {"*/bin/../*include/*",     "*/targets/*/include/*", "*/cuda/include/*",
                                      "*/cuda-[0-9]*/include/*", "*/nvidia/*/include/*",  "/usr/include/*"};
  return std::any_of(std::begin(patterns), std::end(patterns),
                     [&path](const char* pattern) { return fnmatch(pattern, path.c_str(), 0) == 0; });
}

void SourceMap::add_module(std::string_view cubin) {
  constexpr std::size_t most_bytes = std::size_t{512} << 20;
  // Libraries bring hundreds of megabytes of modules, nearly all without line tables.
  if (!contains(cubin, ".debug_line")) return;
  auto params = cupti_params<CUpti_GetCubinCrcParams>();
  params.cubinSize = cubin.size();
  params.cubin = cubin.data();
  cupti_.cubin_crc(&params);
  const std::lock_guard lock(mutex_);
  if (bytes_ + cubin.size() > most_bytes) return;
  if (cubins_.try_emplace(static_cast<std::uint32_t>(params.cubinCrc), cubin).second) bytes_ += cubin.size();
}

bool SourceMap::has_module(std::uint32_t crc) {
  const std::lock_guard lock(mutex_);
  return cubins_.contains(crc);
}

std::optional<SourceLine> SourceMap::find(const Instruction& instruction) {
  std::unique_lock lock(mutex_);
  const auto module = cubins_.find(instruction.function->module_crc);
  if (module == cubins_.end()) return std::nullopt;
  lock.unlock();

  auto params = cupti_params<CUpti_GetSassToSourceCorrelationParams>();
  params.cubin = module->second.data();
  params.cubinSize = module->second.size();
  params.functionName = instruction.function->name.c_str();
  params.pcOffset = instruction.offset;
  if (cupti_.source_of_instruction.attempt(&params) != CUPTI_SUCCESS) return std::nullopt;
  const std::unique_ptr<char, decltype(&std::free)> file(params.fileName, std::free);
  const std::unique_ptr<char, decltype(&std::free)> directory(params.dirName, std::free);
  if (!file || params.lineNumber == 0) return std::nullopt;
  const bool is_whole = !directory || *directory == '\0' || *file == '/';
  SourceLine own{is_whole ? file.get() : concat(directory.get(), "/", file.get()), params.lineNumber};
  if (!is_toolkit_header(own.file)) return own;
  if (instruction.function != last_function_) {
    last_table_.emplace(Cubin(module->second), instruction.function->name);
    last_function_ = instruction.function;
  }
  for (const SourceLine& caller : last_table_->inline_stack(instruction.offset)) {
    if (!is_toolkit_header(caller.file)) return caller;
  }
  return own;
}

}  // namespace cuprofile
