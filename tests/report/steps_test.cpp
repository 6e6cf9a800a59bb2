// Which loop is the step.

#include <functional>
#include <random>

#include "tests/report/json_report.hpp"

namespace cuprofile::test {
namespace {

/// Kernels that run one after the other.
class MadeSequence {
 public:
  explicit MadeSequence(const std::filesystem::path& path) : log_(path) {}

  MadeSequence& run(const std::string& name, std::uint64_t length_us = 100, int times = 1) {
    for (int i = 0; i < times; ++i)
      log_.kernel(name, std::exchange(now_ns_, now_ns_ + 1000 * length_us), 1000 * length_us);
    return *this;
  }
  /// So many different kernels, `name0` and so on.
  MadeSequence& several(const std::string& name, int names, std::uint64_t length_us = 100) {
    for (int i = 0; i < names; ++i) run(concat(name, i), length_us);
    return *this;
  }
  MadeSequence& forward(int layers = 6) {
    run("embed", 10);
    for (int layer = 0; layer < layers; ++layer) run("norm", 10).run("gemm").run("attention").run("gemm");
    return run("head", 50).run("loss", 10);
  }
  MadeSequence& backward(int layers = 6) {
    run("loss_gradient", 10).run("head_gradient", 100);
    for (int layer = 0; layer < layers; ++layer)
      run("gemm", 200).run("attention_gradient").run("gemm", 200).run("norm_gradient", 10);
    return run("embed_gradient", 10);
  }
  MadeSequence& train(int steps) {
    for (int step = 0; step < steps; ++step) forward().backward().run("multi_tensor_apply_kernel", 10, 3);
    return *this;
  }
  void idle(std::uint64_t length_us) { now_ns_ += 1000 * length_us; }

 private:
  MadeLog log_;
  std::uint64_t now_ns_ = 0;
};

/// `pass` is called so many times, with its number.
Json steps_of(int passes, const std::function<void(MadeSequence&, int)>& pass) {
  const TempDir dir;
  {
    MadeSequence sequence(dir / "a.csv");
    for (int i = 0; i < passes; ++i) pass(sequence, i);
  }
  return json_report({dir.path()})["steps"];
}

// NOLINTBEGIN(bugprone-inc-dec-in-conditions): it takes a loop in a lambda for a part of the CHECK around it.
TEST_CASE("a tuner's trials add no steps") {
  CHECK(steps_of(120, [](MadeSequence& s, int step) {
          s.run("input", 10);
          for (int trial = 0; step % 40 == 0 && trial < 3; ++trial)
            s.several("trial", 20).several("conv", 6, 500).several("conv", 6, 500);
          s.several("conv", 6, 500).run("pool", 50).run("head", 10);
        })["count"] == 120);
}

TEST_CASE("XLA's trials of the step's own kernels are no steps") {
  CHECK(steps_of(50, [](MadeSequence& s, int step) {
          for (const char* product : {"gemm_a", "gemm_b"}) {
            for (int trial = 0; step == 0 && trial < 16; ++trial) {
              s.run("stream_executor::gpu::RedzoneAllocatorKernelImpl()", 5, 9);
              s.run(product).run(concat("after_", product), 10);
            }
          }
          s.run("gemm_a").run("after_gemm_a", 10).run("scale", 10).run("gemm_b").run("after_gemm_b", 10);
        })["count"] == doctest::Approx(50).epsilon(0.03));
}

TEST_CASE("two alike layers are one step, though a library picks their kernels by the data") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run every time.
  std::geometric_distribution<int> variant(0.25);
  CHECK(steps_of(80, [&](MadeSequence& s, int) {
          s.run("input", 100);
          for (int layer = 0; layer < 2; ++layer) {
            s.run("route", 50).run("choose", 20);
            for (int expert = 0; expert < 32; ++expert)
              s.run("gather", 10).run(concat("gemm", variant(random)), 50);
            s.run("add", 100);
          }
        })["count"] == 80);
}

TEST_CASE("loops inside a step are not the step") {
  SUBCASE("layers") {
    for (const int layers : {2, 3, 10, 12, 100}) {
      CAPTURE(layers);
      CHECK(steps_of(12, [&](MadeSequence& s, int) {
              s.run("forward", 1000, layers).run("loss", 10).run("backward", 2000, layers);
            })["count"] == 12);
    }
  }
  SUBCASE("no kernel runs once") {
    const Json steps = steps_of(30, [](MadeSequence& s, int) { s.run("gemm", 60, 8).run("norm", 6, 40); });
    CHECK(steps["count"] == 30);
    CHECK(steps["median_us"] == 720);
  }
  SUBCASE("tiny kernels for each row, but not a tiny step with something large every 200") {
    const auto count = [](int rows) {
      return steps_of(12, [&](MadeSequence& s, int) {
        s.run("transform", 600);
        for (int row = 0; row < rows; ++row) s.several("match", 4, 1);
      })["count"];
    };
    CHECK(count(256) == 12);
    CHECK(count(200) == 2400);
  }
  SUBCASE("a perceptron has nothing but its layers") {
    CHECK(steps_of(20, [](MadeSequence& s, int) {
            s.run("input", 5);
            for (int layer = 0; layer < 48; ++layer) s.run("gemm").run("gelu", 20);
          })["count"] == 20);
  }
  SUBCASE("a decoder has little but its layers") {
    CHECK(steps_of(20, [](MadeSequence& s, int) {
            for (int layer = 0; layer < 32; ++layer) s.several("layer", 4);
            s.run("head", 400);
          })["count"] == 20);
    CHECK(steps_of(10, [](MadeSequence& s, int) {
            for (int layer = 0; layer < 80; ++layer) s.several("layer", 4);
            s.several("sampling", 20, 2);
          })["count"] == 10);
  }
  SUBCASE("a round number of layers has a tiny head, and requests differ in their tokens") {
    int tokens = 0;
    const Json steps = steps_of(12, [&](MadeSequence& s, int request) {
      s.run("tokenize", 5);
      for (int token = 0; token < 10 + 3 * request; ++token, ++tokens) {
        for (int layer = 0; layer < 10; ++layer) s.run("norm", 10).run("flash_fwd").run("gemm");
        s.run("sample", 10);
      }
    });
    CHECK(steps["count"] == tokens);
  }
  SUBCASE("a multigrid cycle runs one kernel on each level") {
    CHECK(steps_of(30, [](MadeSequence& s, int) {
            for (const std::uint64_t us : {2560, 640, 160, 40, 10})
              s.run("smooth", us, 3).run("restrict", us / 5);
            for (const std::uint64_t us : {10, 40, 160, 640, 2560})
              s.run("prolong", us / 5).run("smooth", us, 3);
            s.run("norm", 20);
          })["count"] == 30);
  }
  SUBCASE("two halves are alike") {
    CHECK(steps_of(40, [](MadeSequence& s, int) {
            s.run("a", 1).run("b", 1).run("half", 4000).run("c", 1).run("half", 3000);
          })["count"] == 40);
  }
  SUBCASE("gradients are accumulated") {
    CHECK(steps_of(100, [](MadeSequence& s, int batch) {
            s.forward(2).backward(2);
            if (batch % 10 == 9) s.run("multi_tensor_apply_kernel", 10, 3);
          })["count"] == 10);
  }
  SUBCASE("a solver takes more iterations in some steps") {
    std::mt19937 random(1);
    CHECK(steps_of(40, [&](MadeSequence& s, int) {
            s.several("assemble", 3, 2000);
            for (auto rest = 5 + random() % 30; rest > 0; --rest) s.several("iterate", 2, 50);
          })["count"] == 40);
  }
}

TEST_CASE("what comes every so many steps is not the step") {
  SUBCASE("a neighbour search") {
    for (const std::uint64_t search_us : {10, 100, 600}) {
      for (const int every : {20, 100}) {
        CAPTURE(search_us);
        CHECK(steps_of(601, [&](MadeSequence& s, int step) {
                s.run("spread");
                if (step % every == 0) s.several("search", 4, search_us).run("force_and_energy", 400);
                if (step % every != 0) s.run("force", 300).run("reduce", 10);
                if (step % 2 == 1) s.run("prune", 20);
              })["count"] == 601);
      }
    }
  }
  SUBCASE("at distances that vary") {
    std::mt19937 random(1);
    CHECK(steps_of(600, [&, next = 0](MadeSequence& s, int step) mutable {
            if (step == next) s.several("rebuild", 4, 50);
            if (step == next) next += 8 + static_cast<int>(random() % 12);
            s.several("force", 3);
          })["count"] == 600);
  }
  SUBCASE("in training") {
    CHECK(steps_of(96, [](MadeSequence& s, int step) {
            s.train(1);
            if (step % 16 == 0) s.several("regularize", 20);
          })["count"] == 96);
  }
}

TEST_CASE("an autotuner in the first step is start-up") {
  const Json steps = steps_of(40, [](MadeSequence& s, int step) {
    for (const char* kernel : {"triton_a", "triton_b", "triton_c"}) {
      for (int trial = 0; step == 0 && trial < 400; ++trial) s.run("FillFunctor<int>", 80).run(kernel, 50);
      s.run(kernel, 50);
    }
  });
  CHECK(steps["count"] == 40);
  CHECK(steps["warm_up"] == 1);
  CHECK(steps_of(50, [](MadeSequence& s, int) { s.run("FillFunctor<float>").run("histogram"); })["count"] ==
        50);
}

TEST_CASE("an evaluation is no step of the training") {
  for (const int epochs : {1, 3, 6}) {
    CAPTURE(epochs);
    const Json steps = steps_of(epochs, [](MadeSequence& s, int) {
      s.train(20);
      for (int batch = 0; batch < 4; ++batch) s.forward().run("argmax", 10);
    });
    CHECK(steps["count"] == 20 * epochs);
    CHECK(steps["slow"] == epochs - 1);
  }
  CHECK(steps_of(1, [](MadeSequence& s, int) {
          s.train(20);
          for (int batch = 0; batch < 100; ++batch) s.forward().run("argmax", 10);
        })["count"] == 20);
}

TEST_CASE("steps go on where their kernels change") {
  CHECK(steps_of(400, [](MadeSequence& s, int step) {
          s.run("forward", 300).run(step / 100 % 2 == 0 ? "backward" : "score", 600);
        })["count"] == 400);
  CHECK(steps_of(200, [](MadeSequence& s, int step) {
          s.several(step < 120 ? "small" : "large", 3);
        })["count"] >= 199);
}

TEST_CASE("another loop before the steps is no start-up") {
  const TempDir dir;
  {
    MadeSequence sequence(dir / "a.csv");
    for (int step = 0; step < 100; ++step) sequence.several("relax", 2, 200);
    sequence.train(12);
  }
  CHECK(json_report({dir.path()})["time"]["start_up_us"] == 0);
  CHECK_HOLDS(cuprofile({"report", dir.path()}, {{"COLUMNS", "200"}}).out, "Other work before them has 39%");
}

TEST_CASE("one kernel on several streams is one step") {
  const TempDir dir;
  {
    MadeLog log(dir / "a.csv");
    for (std::uint64_t step = 0; step < 50; ++step) {
      for (const std::uint32_t stream : {0, 1, 2, 3})
        log.kernel("k", 1'010'000 * step + 3000ULL * stream, 1'000'000, {}, stream);
    }
  }
  CHECK(json_report({dir.path()})["steps"]["median_us"] == 1010);
}

TEST_CASE("ranks agree on the step, though some run each kernel twice in it") {
  const TempDir dir;
  for (unsigned rank = 0; rank < 4; ++rank) {
    MadeSequence sequence(rank_log(dir.path(), rank));
    for (int step = 0; step < 300; ++step) {
      if (rank == 3) sequence.run("spread").run("fft", 50, 2).run("solve").run("fft", 50, 2).run("gather");
      for (int side = 0; rank < 3 && side < 2; ++side) sequence.several("pack", 3, 10).run("force", 220);
    }
    write_notes(rank_log(dir.path(), rank), rank, 4);
  }
  const Json steps = json_report({dir.path()})["steps"];
  CHECK(steps["rank"] == 0);
  CHECK(steps["count"] == 300);
  CHECK(steps["median_us"] == 500);
}

TEST_CASE("kernels in a random order make no steps, and the report says so") {
  for (const unsigned names : {4, 20, 200}) {
    CAPTURE(names);
    const TempDir dir;
    {
      MadeSequence sequence(dir / "a.csv");
      std::mt19937 random(1);
      for (int row = 0; row < 5000; ++row) sequence.run(concat("k", random() % names));
    }
    CHECK_HOLDS(squeezed(cuprofile({"report", dir.path()}).out),
                "Steps none: the kernels repeat in no clear loop");
  }
}
// NOLINTEND(bugprone-inc-dec-in-conditions)

}  // namespace
}  // namespace cuprofile::test
