#include "cli/features/library_kernels/findings.hpp"
#include "cli/features/library_kernels/kernel_group.hpp"
#include "cli/sums/counter_findings.hpp"
#include "cli/time/advice.hpp"

namespace cuprofile::cli::library_kernels {
namespace {

/// In the names that cuBLAS, cuDNN and CUTLASS give to products and convolutions on the FP32 pipe.
constexpr std::string_view fp32_marks[] = {"sgemm", "scudnn", "f32f32_f32f32"};
/// In those that use the tensor cores after all, or are for GPUs without any.
constexpr std::string_view other_marks[] = {"tf32", "tensor", "s1688", "s884", "maxwell_"};
constexpr std::string_view narrow_type_marks[] = {"f16", "_s1688", "_s16816", "_h1688", "_h16816"};

constexpr double least_share_of_products = 0.1;
/// The peaks of TF32 and FP32 differ by about this much on the A100 and the H100.
constexpr double tensor_speedup = 8;
/// Assumed, for a kernel that loads two or four bytes at a time in place of sixteen.
constexpr double aligned_speedup = 4;

bool is_fp32_product(const Activity& kernel) {
  return has_any_mark(kernel, fp32_marks) && !has_any_mark(kernel, other_marks) && is_library_kernel(kernel);
}

/// cuBLAS falls back on these where a row is no multiple of 16 bytes. For doubles, two elements are that.
bool is_unaligned_product(const Activity& kernel) {
  const auto is_in_name = [&](std::string_view mark) { return contains(kernel.name, mark); };
  return is_in_name("tensorop") && has_any_mark(kernel, narrow_type_marks) &&
         (is_in_name("_align1") || is_in_name("_align2")) && !is_in_name("_align16") &&
         is_library_kernel(kernel);
}

std::string_view how_to_use_tensor_cores(Framework framework) {
  switch (framework) {
    case Framework::pytorch:
      return "torch.set_float32_matmul_precision('high'), or torch.autocast";
    case Framework::jax:
      return "jax_default_matmul_precision='tensorfloat32', or bfloat16";
    case Framework::cupy:
      return "CUPY_TF32=1, or float16";
    case Framework::none:
      break;
  }
  return "in cuBLAS, cublasSetMathMode with CUBLAS_TF32_TENSOR_OP_MATH, or cublasGemmEx";
}

}  // namespace

std::optional<Finding> fp32_products(const Profile& profile) {
  const auto products = find_group(profile, is_fp32_product, "FP32 kernel", least_share_of_products);
  if (!products) return std::nullopt;
  return Finding{.kind = "no_tensor_cores",
                 .title = "Matrix products without tensor cores",
                 .evidence = products->evidence,
                 .cure = concat("If the precision allows it, use TF32 (from Ampere on) or a 16-bit type: ",
                                how_to_use_tensor_cores(framework_of(profile)), "."),
                 .stake_ns = products->ns * (1 - 1 / tensor_speedup),
                 .example = products->kernels.front(),
                 .relative_error = error_of_assumed_gain};
}

std::optional<Finding> unaligned_products(const Profile& profile) {
  const auto products = find_group(profile, is_unaligned_product, "such kernel", least_share_of_products);
  if (!products) return std::nullopt;
  return Finding{
      .kind = "unaligned_products",
      .title = "Matrix products of unaligned sizes",
      .evidence = products->evidence,
      .cure = "Pad the matrices' sizes, such as that of a vocabulary, to multiples of 8 or better 64.",
      .stake_ns = products->ns * (1 - 1 / aligned_speedup),
      .example = products->kernels.front(),
      .relative_error = error_of_assumed_gain};
}

}  // namespace cuprofile::cli::library_kernels
