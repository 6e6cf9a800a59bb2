#pragma once

#include <optional>
#include <span>

#include "shim/host/python_code.hpp"
#include "shim/host/stack_tree.hpp"
#include "shim/host/unwinder.hpp"

namespace cuprofile::host {

/// A native stack without what lies inside the driver, CUPTI and the shim, and without the binaries, so that
/// it can be kept.
struct NativePath {
  struct Step {
    StackId stack;  ///< Up to and with this frame.
    Address function;
  };

  std::vector<Step> steps;  ///< The outermost first.
  StackId stack = 0;
  std::optional<HostState> state;  ///< If it is in CUDA, in MPI or in the profiler.
};

/// Turns frames into the stacks of a tree, and has the caches for that. For the sampler's thread.
class StackReader {
 public:
  StackReader(const Memory& memory, const std::optional<Python>& python, StackTree& tree);

  StackId python_stack(const PythonStack& stack);

  /// With `below_python` it has only the frames that the interpreter has called.
  NativeStack unwind(const StackCopy& copy, bool below_python);

  /// `stack` must be the latest from `unwind`. It continues `caller`, if that is not 0.
  NativePath native_path(const NativeStack& stack, StackId caller);

  /// For a call of the driver that is known by its name alone.
  StackId driver_call(const char* function, StackId caller);

 private:
  std::optional<StackId> push_native(StackId caller, const NativeFrame& frame, bool is_innermost);

  const std::optional<Python>& python_;
  StackTree& tree_;
  std::optional<PythonCode> code_;
  Binaries binaries_;
  Unwinder unwinder_;
};

}  // namespace cuprofile::host
