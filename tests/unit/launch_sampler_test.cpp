#include "shim/counting/launch_sampler.hpp"

#include <doctest/doctest.h>

#include <string>
#include <utility>

namespace cuprofile::test {
namespace {

struct Kernel {
  Duration time;  ///< Of a launch that is not counted.
  Duration cost;  ///< What counting adds.
  LaunchSampler::History history;
  std::uint64_t counted = 0;
  bool is_known = false;

  Duration spent() const { return Duration(history.spent.load()); }
};

/// A job on a simulated clock.
struct Job {
  LaunchSampler sampler;
  Time now{};
  Time next_share{};

  Job(std::optional<std::uint64_t> every, std::optional<double> percent) : sampler(every, percent, Time{}) {}

  /// `C` for each counted launch, and `-` for another.
  std::string launch(Kernel& kernel, int launches = 1) {
    std::string marks;
    if (!std::exchange(kernel.is_known, true)) sampler.add(kernel.history);
    for (int i = 0; i < launches; ++i) {
      if (now >= next_share) {
        sampler.share_out(now);
        next_share = now + 100ms;
      }
      const bool wanted = sampler.claim(kernel.history);
      if (wanted) {
        LaunchSampler::attempt(kernel.history);
        ++kernel.counted;
        sampler.charge(&kernel.history, kernel.cost);
        now += kernel.cost;
      }
      now += kernel.time;
      marks += wanted ? 'C' : '-';
    }
    return marks;
  }

  double percent_of_run(Duration part) const { return 100.0 * part / (now - Time{}); }
};

TEST_CASE("without sampling every launch is wanted") {
  Kernel kernel{1us, 1s};
  CHECK(Job({}, {}).launch(kernel, 3) == "CCC");
}

TEST_CASE("each kernel's first launch is wanted, and every Nth of its own after it") {
  Job job(3, {});
  Kernel a{1ms, 1ms};
  Kernel b{1ms, 1ms};
  CHECK(job.launch(a, 2) == "C-");
  CHECK(job.launch(b, 4) == "C--C");
  CHECK(job.launch(a, 5) == "-C--C");
}

TEST_CASE("a launch that could not be counted passes its turn on, and the rhythm stays") {
  Job job(3, {});
  Kernel kernel{1ms, 1ms};
  REQUIRE(job.sampler.claim(kernel.history));
  LaunchSampler::give_back(kernel.history);
  CHECK(job.launch(kernel, 4) == "C-C-");
}

TEST_CASE("first launches are counted over the budget, and charged to it") {
  Job job({}, 1);
  Kernel heavy{1ms, 1s};
  Kernel light{1ms, 1us};
  CHECK(job.launch(heavy, 3) == "C--");
  CHECK(job.launch(light, 1000) == "C" + std::string(999, '-'));
  CHECK(job.sampler.spent() == 1s + 1us);
}

TEST_CASE("the budget is used and not exceeded, in each part of the run") {
  Job job({}, 2);
  Kernel kernel{1ms, 5ms};
  for (int part = 0; part < 10; ++part) {
    job.launch(kernel, 10'000);
    CHECK(job.percent_of_run(job.sampler.spent()) <= 2);
    CHECK(job.percent_of_run(job.sampler.spent()) > 1.9);
  }
}

TEST_CASE("time that belongs to no kernel is charged to the budget too") {
  Job job({}, 10);
  Kernel kernel{1ms, 1ms};
  job.launch(kernel);
  job.sampler.charge(nullptr, 1s);
  CHECK(job.launch(kernel, 9000) == std::string(9000, '-'));
  CHECK(job.launch(kernel, 2000) != std::string(2000, '-'));
}

TEST_CASE("a cheap and frequent kernel does not eat the share of a costly and rare one") {
  Job job({}, 2);
  Kernel cheap{100us, 100us};
  Kernel costly{10ms, 50ms};
  for (int step = 0; step < 1000; ++step) {
    job.launch(cheap, 500);
    job.launch(costly);
  }
  CHECK(job.percent_of_run(cheap.spent()) > 0.9);
  CHECK(job.percent_of_run(costly.spent()) > 0.9);
  CHECK(job.percent_of_run(job.sampler.spent()) <= 2);
}

TEST_CASE("a kernel that is launched no more leaves its share to the others") {
  Job job({}, 2);
  Kernel set_up{1ms, 1ms};
  Kernel step{1ms, 1ms};
  job.launch(set_up, 3);
  job.launch(step, 20'000);
  CHECK(job.percent_of_run(step.spent()) > 1.9);
}

TEST_CASE("a drain is saved up for, and serves a run of counted launches") {
  Job job({}, 2);
  Kernel kernel{1ms, 100us};
  job.launch(kernel);
  std::uint64_t drains = 0;
  for (char last = '-'; job.now < Time{} + 100s;) {
    const char mark = job.launch(kernel).front();
    if (mark == 'C' && last == '-') {
      job.sampler.charge_drain(10ms);
      ++drains;
    }
    last = mark;
  }
  CHECK(job.percent_of_run(job.sampler.spent()) <= 2);
  CHECK(kernel.counted > 5 * drains);
}

TEST_CASE("with both, a budget that is not used up counts every Nth launch and no more") {
  Job job(100, 50);
  Kernel kernel{1ms, 1us};
  job.launch(kernel, 1000);
  CHECK(kernel.counted == 10);
}

}  // namespace
}  // namespace cuprofile::test
