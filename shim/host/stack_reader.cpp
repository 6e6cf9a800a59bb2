#include "shim/host/stack_reader.hpp"

namespace cuprofile::host {
namespace {

Binary::Role role_of_frame(const NativeFrame& frame) {
  return frame.binary != nullptr ? frame.binary->role : Binary::Role::other;
}

/// The innermost frame in the driver, MPI or the profiler decides. CUPTI calls the driver, too.
std::optional<HostState> state_by_frames(const std::vector<NativeFrame>& frames) {
  std::optional<HostState> state;
  for (const NativeFrame& frame : frames) {
    const Binary::Role role = role_of_frame(frame);
    if (role == Binary::Role::mpi) return state == HostState::profiler ? state : HostState::mpi;
    if (role == Binary::Role::cuda_driver && !state) state = HostState::cuda;
    if (role == Binary::Role::profiler) state = HostState::profiler;
  }
  return state;
}

}  // namespace

StackReader::StackReader(const Memory& memory, const std::optional<Python>& python, StackTree& tree)
    : python_(python), tree_(tree), binaries_(memory, read_own_maps), unwinder_(memory, binaries_) {
  if (python) code_.emplace(memory, *python);
}

StackId StackReader::python_stack(const PythonStack& stack) {
  const Time now = Clock::now();
  StackId id = stack.lacks_callers ? tree_.push_unknown(0) : 0;
  for (const PythonFrame& frame : stack.frames) {
    const PythonCode::Line line = code_->line_of(frame, now);
    if (line.function == nullptr) return tree_.push_unknown(id);
    // From 3.13 the interpreter puts a frame of its own around each `__init__`.
    if (line.function->file == "__init__") continue;
    const std::optional<StackId> callee = tree_.push(id, mix(line.function->key, line.number), [&line] {
      return FrameText{FrameKind::python, line.function->name, line.function->file, line.number};
    });
    if (!callee) return tree_.push_unknown(id);
    id = *callee;
  }
  return stack.lacks_callees ? tree_.push_unknown(id) : id;
}

NativeStack StackReader::unwind(const StackCopy& copy, bool below_python) {
  return unwinder_.walk(copy, below_python ? python_->interpreter_code : 0);
}

std::optional<StackId> StackReader::push_native(StackId caller, const NativeFrame& frame, bool is_innermost) {
  const Binary& binary = *frame.binary;
  // The innermost frame can be at any instruction, and so makes most of the stacks.
  const bool is_coarse = binary.role == Binary::Role::cuda_driver || (is_innermost && tree_.is_half_full());
  const Address address = is_coarse && frame.function != 0 ? frame.function : frame.address;
  return tree_.push(caller, mix(binary.key, address - binary.bias), [&] {
    return FrameText{FrameKind::native,     binaries_.exported_name(binary, address),
                     binary.path,           0,
                     address - binary.bias, binary.identity};
  });
}

StackId StackReader::driver_call(const char* function, StackId caller) {
  const auto text = [function] { return FrameText{FrameKind::native, function, "libcuda.so.1"}; };
  return tree_.push(caller, mix(reinterpret_cast<Address>(function), 0), text).value_or(caller);
}

NativePath StackReader::native_path(const NativeStack& stack, StackId caller) {
  NativePath path{.stack = caller, .state = state_by_frames(stack.frames)};
  if (!stack.is_whole && !stack.frames.empty()) path.stack = tree_.push_unknown(caller);
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
    const Binary::Role role = role_of_frame(*frame);
    if (role == Binary::Role::profiler) break;
    if (frame->binary == nullptr) continue;  // The walk has ended there, and has been marked.
    const std::optional<StackId> callee = push_native(path.stack, *frame, &*frame == &stack.frames.front());
    path.stack = callee ? *callee : tree_.push_unknown(path.stack);
    path.steps.push_back({path.stack, frame->function});
    // The driver's own functions have no names, and MPI's say nothing about the program.
    if (!callee || role != Binary::Role::other) break;
  }
  return path;
}

}  // namespace cuprofile::host
