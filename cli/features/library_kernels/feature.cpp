#include "cli/features/feature.hpp"

#include <algorithm>
#include <optional>

#include "cli/features/tunable_kernel.hpp"
#include "cli/output/units.hpp"
#include "cli/sums/counter_findings.hpp"
#include "cli/time/advice.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// In the names that cuBLAS, cuDNN and CUTLASS give to products and convolutions on the FP32 pipe.
constexpr std::string_view fp32_marks[] = {"sgemm", "scudnn", "f32f32_f32f32"};
/// In those that use the tensor cores after all, or are for GPUs without any.
constexpr std::string_view other_marks[] = {"tf32", "tensor", "s1688", "s884", "maxwell_"};
constexpr std::string_view narrow_type_marks[] = {"f16", "_s1688", "_s16816", "_h1688", "_h16816"};

/// A shorter product is mostly its own start and end, on any pipe.
constexpr double shortest_product_ns = 20e3;
constexpr double least_share_of_run = 0.1;
/// The peaks of TF32 and FP32 differ by about this much on the A100 and the H100.
constexpr double tensor_speedup = 8;
/// Assumed, for a kernel that loads two or four bytes at a time in place of sixteen.
constexpr double aligned_speedup = 4;

bool is_fp32_product(const Activity& kernel) {
  const auto is_in_name = [&](std::string_view mark) { return contains(kernel.name, mark); };
  return std::ranges::any_of(fp32_marks, is_in_name) && std::ranges::none_of(other_marks, is_in_name);
}

/// cuBLAS falls back on these where a row is no multiple of 16 bytes. For doubles, two elements are that.
bool is_unaligned_product(const Activity& kernel) {
  const auto is_in_name = [&](std::string_view mark) { return contains(kernel.name, mark); };
  return is_in_name("tensorop") && std::ranges::any_of(narrow_type_marks, is_in_name) &&
         (is_in_name("_align1") || is_in_name("_align2")) && !is_in_name("_align16");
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

/// Some kernels that take a tenth of the time together.
struct Products {
  const Activity* largest = nullptr;
  double ns = 0;
  std::string evidence;
};

std::optional<Products> find_products(const Profile& profile, bool (*is_one)(const Activity&),
                                      const char* noun) {
  Products products;
  std::size_t count = 0;
  double all_ns = 0;
  for (const Activity& activity : profile.activities) {
    if (activity.slowed()) continue;
    all_ns += exclusive_ns_of(activity);
    if (activity.kind != Kind::kernel || activity.times.mean_ns() < shortest_product_ns ||
        !is_one(activity) || !is_library_kernel(activity))
      continue;
    if (count == 0) products.largest = &activity;
    ++count;
    products.ns += exclusive_ns_of(activity);
  }
  if (count == 0 || products.ns < least_share_of_run * std::max(all_ns, profile.time_use.after_start_up_ns()))
    return std::nullopt;
  products.evidence =
      concat(format_percent(products.ns / all_ns, 0), " of the GPU's work is in ", count_of(count, noun),
             count > 1 ? ", led by " : ", ", profile.short_name(products.largest->name));
  return products;
}

/// Finds matrix products that leave the tensor cores unused, or starved. It needs no table: their names say
/// so.
class TensorCores : public Feature {
 public:
  bool empty() const override { return true; }

  void add_findings(const Profile& profile, std::vector<Finding>& findings) const override {
    if (const std::optional<Products> fp32 = find_products(profile, is_fp32_product, "FP32 kernel")) {
      findings.push_back(
          {.kind = "no_tensor_cores",
           .title = "Matrix products without tensor cores",
           .evidence = fp32->evidence,
           .cure = concat("If the precision allows it, use TF32 (from Ampere on) or a 16-bit type: ",
                          how_to_use_tensor_cores(framework_of(profile)), "."),
           .stake_ns = fp32->ns * (1 - 1 / tensor_speedup),
           .example = fp32->largest});
    }
    if (const std::optional<Products> odd = find_products(profile, is_unaligned_product, "such kernel")) {
      findings.push_back(
          {.kind = "unaligned_products",
           .title = "Matrix products of unaligned sizes",
           .evidence = odd->evidence,
           .cure = "Pad the matrices' sizes, such as that of a vocabulary, to multiples of 8 or better 64.",
           .stake_ns = odd->ns * (1 - 1 / aligned_speedup),
           .example = odd->largest});
    }
  }
};

}  // namespace

std::unique_ptr<Feature> make_library_kernels_feature() { return std::make_unique<TensorCores>(); }

}  // namespace cuprofile::cli
