#include "cli/features/feature.hpp"

#include "cli/features/library_kernels/findings.hpp"

namespace cuprofile::cli {
namespace {

/// Finds work that a library was made to do the slow way. It needs no table: the kernels' names say so.
class LibraryKernels : public Feature {
 public:
  bool empty() const override { return true; }

  void add_findings(const Profile& profile, std::vector<Finding>& findings) const override {
    using namespace library_kernels;
    for (const auto find :
         {fp32_products, unaligned_products, layout_conversions, unfused_operations, promoted_to_double}) {
      if (std::optional<Finding> finding = find(profile)) findings.push_back(std::move(*finding));
    }
  }
};

}  // namespace

std::unique_ptr<Feature> make_library_kernels_feature() { return std::make_unique<LibraryKernels>(); }

}  // namespace cuprofile::cli
