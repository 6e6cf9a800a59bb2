#include "cli/features/library_kernels/findings.hpp"
#include "cli/features/library_kernels/kernel_group.hpp"
#include "cli/features/tunable_kernel.hpp"
#include "cli/output/units.hpp"
#include "cli/time/advice.hpp"

namespace cuprofile::cli::library_kernels {
namespace {

constexpr std::string_view layout_marks[] = {"nchwToNhwcKernel", "nhwcToNchwKernel"};
constexpr std::string_view softmax_marks[] = {"softmax_warp_", "cunn_SoftMax"};
constexpr std::string_view backward_marks[] = {"_backward", "Backward"};
/// CuPy names a kernel after the types that it reads and writes, and cuFFT's have theirs as arguments.
constexpr std::string_view single_marks[] = {"_float32", "_complex64"};
constexpr std::string_view double_marks[] = {"_float64", "_complex128", "double", "dgemm", "f64f64"};

constexpr double least_share_of_conversions = 0.1;
/// Networks in eager mode spend a sixth to two fifths of their time so, and that is no news to their users.
constexpr double least_share_of_unfused = 0.6;
constexpr double least_share_with_softmax = 0.4;  // Lower, as attention is cured by one call.
constexpr std::size_t least_kernels_to_fuse = 3;
constexpr double least_softmax_among_unfused = 0.1;
/// Assumed: so many passes become one.
constexpr double passes_in_a_fused_kernel = 4;
constexpr double least_share_of_doubles = 0.5;
constexpr double least_promotion_among_doubles = 0.02;  // A smaller one is set-up, outside the loop.

/// Not the log-softmax of a loss. In `softmax_warp_`, the last but one template argument says which it is.
bool is_plain_softmax(const Activity& kernel) {
  return has_any_mark(kernel, softmax_marks) && !contains(kernel.name, "LogSoftMax") &&
         !contains(kernel.name, ", true, false>");
}

bool is_pytorch_pass(const Activity& kernel) {
  return (contains(kernel.name, "at::native::") && contains(kernel.name, "elementwise_kernel")) ||
         is_plain_softmax(kernel);
}

/// Arithmetic on a 32-bit array with a 64-bit result. A copy into 64 bits is one that the user has asked for.
bool promotes(const Activity& kernel) {
  const std::string_view name = kernel.name;
  return name.starts_with("cupy_") && !name.starts_with("cupy_copy") && has_any_mark(kernel, single_marks) &&
         (name.ends_with("_float64") || name.ends_with("_complex128"));
}

}  // namespace

std::optional<Finding> layout_conversions(const Profile& profile) {
  const auto converts = [](const Activity& kernel) { return has_any_mark(kernel, layout_marks); };
  const auto conversions = find_group(profile, converts, "such kernel", least_share_of_conversions);
  if (!conversions) return std::nullopt;
  return Finding{
      .kind = "layout_conversions",
      .title = "Conversions between NCHW and NHWC",
      .evidence = conversions->evidence,
      .cure = concat("Tensor cores convolve in NHWC, so keep the weights and images in that layout",
                     framework_of(profile) == Framework::pytorch
                         ? ": .to(memory_format=torch.channels_last) on the model and its inputs."
                         : "."),
      .stake_ns = conversions->ns};
}

std::optional<Finding> unfused_operations(const Profile& profile) {
  const auto passes_from = [&](double share) {
    return find_group(profile, is_pytorch_pass, "elementwise kernel", share);
  };
  const auto passes = passes_from(least_share_with_softmax);
  if (!passes || passes->kernels.size() < least_kernels_to_fuse) return std::nullopt;
  Finding finding{.kind = "unfused_operations",
                  .title = "Unfused operations",
                  .evidence = concat(passes->evidence, ", and each is a pass over memory"),
                  .cure = "torch.compile fuses such operations into few kernels.",
                  .stake_ns = passes->ns * (1 - 1 / passes_in_a_fused_kernel),
                  .example = passes->kernels.front(),
                  .relative_error = error_of_assumed_gain};
  double softmax_ns = 0;
  const Activity* forward = nullptr;  // The backward pass has no line.
  for (const Activity* kernel : passes->kernels) {
    if (!is_plain_softmax(*kernel)) continue;
    softmax_ns += exclusive_ns_of(*kernel);
    if (forward == nullptr && !has_any_mark(*kernel, backward_marks)) forward = kernel;
  }
  if (forward == nullptr || softmax_ns < least_softmax_among_unfused * passes->ns)
    return passes_from(least_share_of_unfused) ? std::optional(finding) : std::nullopt;
  finding.evidence += concat("; ", format_percent(softmax_ns / passes->ns, 0), " of that is a softmax");
  finding.cure = concat(
      "If that is attention, call torch.nn.functional.scaled_dot_product_attention, which never stores the "
      "scores. Otherwise ",
      finding.cure);
  finding.stake_ns = passes->ns;
  finding.example = forward;
  return finding;
}

std::optional<Finding> promoted_to_double(const Profile& profile) {
  const auto is_double = [](const Activity& kernel) { return has_any_mark(kernel, double_marks); };
  const auto doubles = find_group(profile, is_double, "64-bit kernel", least_share_of_doubles);
  if (!doubles) return std::nullopt;
  const auto promotion = std::ranges::find_if(doubles->kernels, [&](const Activity* kernel) {
    return promotes(*kernel) && exclusive_ns_of(*kernel) >= least_promotion_among_doubles * doubles->ns;
  });
  if (promotion == doubles->kernels.end()) return std::nullopt;
  return Finding{
      .kind = "promoted_to_double",
      .title = "32-bit data promoted to 64 bits",
      .evidence = concat(profile.short_name((*promotion)->name), " widens it, and ", doubles->evidence),
      .cure =
          "If 32 bits are enough, give the other operand dtype=cupy.float32: CuPy makes arrays of "
          "float64 unless it is told.",
      // They then move half as many bytes.
      .stake_ns = doubles->ns / 2,
      .example = *promotion,
      .relative_error = error_of_assumed_gain};
}

}  // namespace cuprofile::cli::library_kernels
