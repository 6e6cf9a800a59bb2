// The findings that the names of a library's kernels give, and that on CUDA_LAUNCH_BLOCKING.
#include "tests/report/json_report.hpp"

namespace cuprofile::test {
namespace {

constexpr int made_steps = 50;

struct Timed {
  std::string name;
  std::uint64_t us = 0;
};

/// A job whose steps have these kernels, with that gap after each.
Json findings_of_steps(const std::vector<Timed>& kernels, std::uint64_t gap_us = 0,
                       const std::map<std::string, std::string>& notes = {}) {
  const TempDir dir;
  MadeLog log(dir / "a.csv");
  std::uint64_t now_ns = 0;
  for (int step = 0; step < made_steps; ++step) {
    for (const Timed& kernel : kernels) {
      log.kernel(kernel.name, now_ns, 1000 * kernel.us);
      now_ns += 1000 * (kernel.us + gap_us);
    }
  }
  log.flush();
  write_notes(dir / "a.csv", 0, 1, notes);
  return json_report({dir / "a.csv"})["findings"];
}

/// "KIND MICROSECONDS", with the stake of one step.
std::string stakes_of(const Json& findings) {
  std::vector<std::string> stakes;
  for (const Json& finding : findings) {
    stakes.push_back(concat(finding["kind"].get<std::string>(), " ",
                            10 * std::lround(finding["stake_us"].get<double>() / made_steps / 10)));
  }
  return join(stakes, ", ");
}

std::string stakes_for(const std::vector<Timed>& kernels) { return stakes_of(findings_of_steps(kernels)); }

TEST_CASE("only a library's large FP32 products are off the tensor cores") {
  CHECK(stakes_for({{"ampere_sgemm_128x64_nn", 800}}) == "no_tensor_cores 700");
  CHECK(stakes_for({{"ampere_sgemm_128x64_nn", 5}}) == "");
  CHECK(stakes_for({{"sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n", 800}}) == "");
  CHECK(stakes_for({{"my_sgemm", 800}}) == "");
}

TEST_CASE("a stake that assumes a gain is marked as an estimate") {
  CHECK(findings_of_steps({{"ampere_sgemm_128x64_nn", 800}}).at(0)["marks"]["stake_us"]["error"] > 0);
}

TEST_CASE("cuDNN's conversions of the layout add up to one finding") {
  const std::string there = "void cudnn::engines_precompiled::nchwToNhwcKernel<__half>(__half*)";
  const std::string back = "void cudnn::engines_precompiled::nhwcToNchwKernel<__half>(__half*)";
  CHECK(stakes_for({{there, 80}, {"sm90_xmma_fprop", 800}, {back, 70}}) == "layout_conversions 150");
  CHECK(stakes_for({{there, 30}, {"sm90_xmma_fprop", 800}, {back, 30}}) == "");
}

TEST_CASE("PyTorch's passes over memory are a finding where they are most of the work, and several") {
  const auto pass = [](const char* functor, std::uint64_t us) {
    return Timed{concat("void at::native::vectorized_elementwise_kernel<8, ", functor, ">(int)"), us};
  };
  const auto beside_passes = [&](const Timed& other) {
    return findings_of_steps({pass("Mul", 400), pass("Add", 400), pass("Exp", 400), other});
  };
  CHECK(stakes_of(beside_passes({"nvjet_tst_128x256", 400})) == "unfused_operations 900");
  CHECK(beside_passes({"nvjet_tst_128x256", 1600}).empty());
  CHECK(stakes_for({pass("Add", 1000)}) == "");
  const auto at_half_of_the_work = [&](const char* last) {
    return stakes_for({pass("Mul", 400), pass("Add", 400), {last, 200}, {"nvjet_tst_128x256", 1000}});
  };
  CHECK(at_half_of_the_work("void at::native::elementwise_kernel<Exp>(int)") == "");
  CHECK(at_half_of_the_work("void softmax_warp_forward<float, 10, false, false>(float*)") ==
        "unfused_operations 1000");

  const auto cure_beside = [&](const char* softmax) {
    return beside_passes({softmax, 400}).at(0)["cure"].get<std::string>();
  };
  CHECK_HOLDS(cure_beside("void softmax_warp_forward<float, 10, false, false>(float*)"),
              "dot_product_attention");
  CHECK_LACKS(cure_beside("void softmax_warp_forward<float, 10, true, false>(float*)"), "attention");
  CHECK_LACKS(cure_beside("void at::native::cunn_SoftMaxForward<LogSoftMaxForwardEpilogue>(float*)"),
              "attention");
}

TEST_CASE("doubles are a finding only where arithmetic makes them of 32-bit data") {
  const Timed later{"cupy_log1p__float64_float64", 600};
  CHECK(stakes_for({{"cupy_multiply__float32_float64_float64", 400}, later}) == "promoted_to_double 500");
  CHECK(stakes_for({{"cupy_multiply__float64_float64_float64", 400}, later}) == "");
  CHECK(stakes_for({{"cupy_copy__float32_float64", 400}, later}) == "");
  CHECK(stakes_for({{"cupy_multiply__float32_float64_float64", 40}, {"cupy_exp__float32_float32", 600}}) ==
        "");
}

TEST_CASE(
    "CUDA_LAUNCH_BLOCKING takes the gaps that kernels could hide, and leaves the rest to the launches") {
  const std::map<std::string, std::string> blocking{{"launch_blocking", "true"}};
  const auto kinds = [](const Json& findings) {
    std::vector<std::string> all;
    for (const Json& finding : findings) all.push_back(finding["kind"]);
    return join(all, " ");
  };
  const std::vector<Timed> long_ones(10, {"k", 100});
  CHECK(kinds(findings_of_steps(long_ones, 80)) == "launch_bound");
  CHECK(kinds(findings_of_steps(long_ones, 80, blocking)) == "launch_blocking");
  CHECK(kinds(findings_of_steps(long_ones, 1, blocking)) == "");

  const Json both = findings_of_steps(std::vector<Timed>(10, {"k", 35}), 150, blocking);
  REQUIRE(kinds(both) == "launch_bound launch_blocking");
  CHECK(both[1]["stake_us"].get<double>() == doctest::Approx(made_steps * 10 * 40).epsilon(0.03));
}

}  // namespace
}  // namespace cuprofile::test
