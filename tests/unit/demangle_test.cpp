#include "common/support/demangle.hpp"

#include "shim/counting/selection.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

/// Template arguments or parameters that make any name too long for `__cxa_demangle`.
std::string many_types() {
  std::string types;
  while (types.size() <= 1024) types += "N4cute5tupleIJLi128EEEE";
  return types;
}

bool is_skipped(const std::string& name, const std::string& line) {
  return select_kernel(name, config_of(line)).excluded == Uncounted::filtered;
}

TEST_CASE("a mangled name is demangled, and any other stays as it is") {
  CHECK(demangle("_ZN4halo4packEi") == "halo::pack(int)");
  CHECK(demangle_for_search("_ZN4halo4packEi") == "halo::pack(int)");
  for (const std::string name : {"f", "triton_poi_fused_0", "", "_Z", "_ZN", "_ZN99xI"})
    CHECK(demangle(name) == name);
}

TEST_CASE("of a name too long for the C++ runtime, the function is demangled") {
  CHECK(demangle("_ZN7cutlass6KernelI" + many_types() + "EEvT_") ==
        "cutlass::Kernel<" + many_types() + "EEvT_>");
}

TEST_CASE("skipkernels finds a namespace anywhere in a name of over 1,024 bytes") {
  const std::string gemm = "_ZN7cutlass6KernelINS_4gemm6kernel4GemmI" + many_types() + "EEEEvT_";
  const std::string attention = "_Z13device_kernelIN5flash3FwdI" + many_types() + "EEEvT_";
  const std::string no_template = "_ZN7cutlassL4copyE" + many_types();
  CHECK(is_skipped(gemm, "skipkernels cutlass::"));
  CHECK(is_skipped(gemm, "skipkernels cutlass::gemm::kernel::Gemm"));
  CHECK(is_skipped(attention, "skipkernels flash::Fwd"));
  CHECK(is_skipped(no_template, "skipkernels ^cutlass::copy"));
  CHECK(!is_skipped(attention, "skipkernels cutlass::"));
  CHECK(!is_skipped(gemm, "counterkernels cutlass::"));
  CHECK(line_that_skips(gemm) == "skipkernels cutlass::Kernel");
}

TEST_CASE("property: a cut or garbled name keeps its function") {
  const Names pieces = {"N", "S_", "S1_", "S", "L", "I", "E", "3foo", "0", "99", "18446744073709551616", "_"};
  for_seeds(2000, [&](Random& random) {
    CHECK_CONTAINS(demangle_for_search("_ZN1a6kernelI" + random.string_of(pieces, 12)), "a::kernel<");
  });
}

}  // namespace
}  // namespace cuprofile::test
