#pragma once

#include <cstdint>
#include <string>

namespace cuprofile {

/// Called on the application's threads, from inside its NVTX calls.
class RangeListener {
 public:
  virtual ~RangeListener() = default;
  /// The others are called only while this holds.
  virtual bool is_on() const = 0;
  virtual void push(const void* domain, std::string name) = 0;
  virtual void pop(const void* domain) = 0;
  virtual std::uint64_t start(std::string name) = 0;
  virtual void end(std::uint64_t id) = 0;
};

using NvtxExportTable = const void* (*)(std::uint32_t id);

/// Puts the shim behind one library's copy of NVTX. The shim answers NVTX itself and not through CUPTI, which
/// is not loaded yet when a program opens a range before it starts CUDA.
bool hook_nvtx(NvtxExportTable export_table, RangeListener& listener);

}  // namespace cuprofile
