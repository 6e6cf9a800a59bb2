#include "cli/features/host/places.hpp"

#include <algorithm>
#include <span>

#include "common/support/text.hpp"

namespace cuprofile::cli::host_stacks {
namespace {

using FrameSpan = std::span<const Frame* const>;

/// Frames that only pass a call on.
constexpr std::string_view wrapper_names[] = {"_wrapped_call_impl",
                                              "_call_impl",
                                              "decorate_context",
                                              "wrapper",
                                              "wrapped",
                                              "inner",
                                              "reraise_with_filtered_traceback"};

bool is_python(const Frame* frame) { return frame->kind == FrameKind::python; }
bool has_name(const Frame* frame) { return frame->kind != FrameKind::work && !frame->function.empty(); }

bool is_installed(const Frame& frame) {
  return !package_of(frame.file).empty() || !standard_module_of(frame.file).empty();
}

/// "torch.save", "DataLoader.__next__".
std::string python_callee(const Frame& frame) {
  if (frame.file.ends_with("/torch/utils/data/dataloader.py") && frame.function.ends_with("__next__"))
    return "DataLoader.__next__";
  if (frame.function == "_find_and_load") return "import";
  const std::string& name = frame.function;
  const std::string_view package =
      package_of(frame.file).empty() ? standard_module_of(frame.file) : package_of(frame.file);
  return contains(name, ".") || package.empty() ? name : concat(package, ".", name);
}

void find_callee(FrameSpan callees, Place& place) {
  const auto is_wrapper = [](const Frame* frame) {
    return is_among(std::string_view(frame->function).substr(frame->function.rfind('.') + 1), wrapper_names);
  };
  const auto is_native = [](const Frame* frame) { return frame->kind == FrameKind::native; };
  place.is_in_openmp = std::ranges::any_of(
      callees, [](const Frame* frame) { return contains(file_name_of(frame->binary), "omp"); });
  auto callee = std::ranges::find_if(
      callees, [&](const Frame* frame) { return is_python(frame) && !is_wrapper(frame); });
  if (callee == callees.end()) callee = std::ranges::find_if(callees, is_python);
  if (callee != callees.end()) {
    place.callee = python_callee(**callee);
    place.callee_is_python = true;
    return;
  }
  // The glue of ctypes, OpenMP and the CUDA runtime is not what the user has called.
  callee = std::ranges::find_if(callees, [](const Frame* frame) {
    return has_name(frame) && !contains(frame->binary, "/_ctypes.") && !frame->function.starts_with('_') &&
           !frame->function.starts_with("ffi_") && !frame->function.starts_with("GOMP_") &&
           !frame->function.starts_with("libcudart_static");
  });
  const auto first_native = std::ranges::find_if(callees, is_native);
  const std::string_view package = first_native != callees.end() ? package_of((*first_native)->binary) : "";
  if (!package.empty() && is_python(place.frame)) {
    place.callee = package;
  } else if (callee != callees.end()) {
    place.callee = (*callee)->function;
  } else if (first_native != callees.end() && !contains((*first_native)->binary, "/_ctypes.") &&
             (*first_native)->binary != place.frame->binary && !place.is_in_openmp) {
    place.callee = file_name_of((*first_native)->binary);
  }
}

/// For a thread without Python frames in a Python job. Autograd's has the derivative's name, and any other
/// the package's library that it runs.
void describe_native_thread(FrameSpan frames, Place& place) {
  const auto in_autograd = [](const Frame* frame) {
    return frame->function.starts_with("torch::autograd::");
  };
  const auto packaged =
      std::ranges::find_if(frames, [](const Frame* frame) { return !package_of(frame->binary).empty(); });
  if (!std::ranges::any_of(frames, in_autograd)) {
    if (packaged != frames.end()) place.frame = *packaged;
    place.no_python = concat("a thread of ", file_name_of(place.frame->binary));
    place.is_on_helper_thread = true;
    return;
  }
  place.no_python = "autograd's thread";
  constexpr std::string_view apply = "::apply";
  for (const Frame* frame : frames) {
    if (!in_autograd(frame) || !frame->function.ends_with(apply)) continue;
    place.frame = frame;
    const std::string node = frame->function.substr(0, frame->function.size() - apply.size());
    place.no_python = concat(node.substr(node.rfind(':') + 1), " on autograd's thread");
  }
}

}  // namespace

std::string Place::text() const {
  if (frame == nullptr) return "(no stack)";
  return no_python.empty() ? concat(frame->name(), ", ", frame->where()) : no_python + " (no Python line)";
}

Places::Places(const CallTree& tree) {
  for (const Stack& stack : tree.stacks()) {
    if (!is_python(stack.frame)) continue;
    has_python_ = true;
    const std::string_view package = package_of(stack.frame->file);
    if (package.empty()) continue;
    // Between the start of the program and the package there may be Python's own frames, and one script.
    const Frame* script = nullptr;
    const Stack* caller = stack.caller;
    const Frame* outermost = stack.frame;
    for (; caller != nullptr && is_python(caller->frame); caller = caller->caller) {
      outermost = caller->frame;
      if (!standard_module_of(outermost->file).empty()) continue;
      const std::string_view path = outermost->file;
      if (script != nullptr || outermost->function != "<module>" || path.ends_with(".py") ||
          !path.substr(0, path.rfind('/') + 1).ends_with("/bin/")) {
        break;
      }
      script = outermost;
    }
    const bool is_main_thread =
        outermost->function == "<module>" || outermost->function == "_run_module_as_main";
    if (caller != nullptr || !is_main_thread) continue;
    programs_.emplace(package);
    if (script != nullptr) console_scripts_.insert(script->file);
  }
}

// A launcher such as torchrun or Jupyter is the program too, but the script that it runs says more.
int Places::ownership(const Frame& frame) const {
  if (frame.kind == FrameKind::native) return frame.function.empty() || is_library_code(frame) ? 0 : 1;
  if (frame.kind != FrameKind::python) return 0;
  if (is_installed(frame)) return programs_.contains(package_of(frame.file)) ? 3 : 0;
  const bool is_generated = (frame.file.starts_with('<') && !frame.file.starts_with("<ipython")) ||
                            contains(frame.file, "/torchinductor_");
  return is_generated || console_scripts_.contains(frame.file) ? 2 : 4;
}

Place Places::of(const Stack* stack) const {
  const std::vector<const Frame*> frames = frames_of(stack);
  const bool has_python_frames = std::ranges::any_of(frames, is_python);
  // Without any of the user's, a frame of the user's binary that lacks a name says more than a library's.
  const auto rank = [&](const Frame* frame) {
    if (const int own = ownership(*frame); own > 0 && (is_python(frame) || !has_python_frames))
      return 4 + own;
    if (is_python(frame)) return 4;
    if (frame->kind != FrameKind::native) return 0;
    return !is_library_code(*frame) ? 3 : has_name(frame) ? 2 : 1;
  };
  std::vector<int> ranks(frames.size());
  std::ranges::transform(frames, ranks.begin(), rank);
  // nvcc makes a host function of the kernel's name, on the kernel's own line. The launch is in its caller.
  for (std::size_t i = 1; i < frames.size(); ++i) {
    if (frames[i]->function.starts_with("__device_stub_") ||
        frames[i]->function.starts_with("__wrapper__device_stub_"))
      ranks[i - 1] = std::min(ranks[i - 1], 2);
  }
  const auto best = std::max_element(ranks.rbegin(), ranks.rend());
  if (best == ranks.rend() || *best == 0) return {};
  const auto index = static_cast<std::size_t>(ranks.rend() - best) - 1;

  Place place{.frame = frames[index], .is_users = *best > 4};
  for (std::size_t i = index; place.is_users && i-- > 0;) {
    if (ranks[i] == *best) place.users_callers.push_back(frames[i]);
  }
  const FrameSpan callees = FrameSpan(frames).subspan(index + 1);
  place.chore = chore_in(frames, callees);
  if (has_python_ && !has_python_frames && !place.is_users) {
    describe_native_thread(frames, place);
  } else {
    find_callee(callees, place);
  }
  return place;
}

}  // namespace cuprofile::cli::host_stacks
