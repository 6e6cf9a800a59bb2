#pragma once

#include <cuda.h>
#include <cupti_result.h>
#include <dlfcn.h>

#include <type_traits>

#include "common/nvidia/error.hpp"
#include "common/support/text.hpp"

namespace cuprofile {

template <class Signature>
class Function;

/// A function of libcupti or libcuda, bound at run time. It may be missing: versions differ.
template <class Result, class... Arguments>
class Function<Result(Arguments...)> {
 public:
  Function(void* library, const char* name)
      : name_(name), address_(reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))) {}

  explicit operator bool() const { return address_ != nullptr; }
  const char* name() const { return name_; }

  /// For callers that can go on after a failure.
  Result attempt(Arguments... arguments) const {
    if (address_ != nullptr) return address_(arguments...);
    if constexpr (std::is_same_v<Result, CUresult>) {
      return CUDA_ERROR_NOT_FOUND;
    } else {
      return CUPTI_ERROR_API_NOT_IMPLEMENTED;
    }
  }

  /// Throws `GpuError` unless the call succeeds.
  void operator()(Arguments... arguments) const { check(attempt(arguments...)); }

  void check(Result result) const {
    const int code = static_cast<int>(result);
    if (code == 0) return;
    if (address_ == nullptr) throw GpuError(concat("this CUPTI or driver is too old: it lacks ", name_));
    if constexpr (std::is_same_v<Result, CUresult>) {
      throw GpuError(concat(name_, " failed with CUDA error ", code));
    } else {
      throw GpuError(describe_cupti_error(name_, code));
    }
  }

 private:
  const char* name_;
  Result (*address_)(Arguments...);
};

}  // namespace cuprofile
