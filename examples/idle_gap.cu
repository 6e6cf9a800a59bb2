// An idle GPU: the host prepares each step's input. Profile it with timeline.cfg and look at the idle time.
//
// bad   The host waits for a step, and only then prepares the next. The GPU waits meanwhile.
// good  The host prepares the next step while the GPU works on this one.
#include <chrono>
#include <thread>

#include "examples/work.cuh"

constexpr int steps = 40;

static void prepare_input() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

static bool run_steps(bool waits_for_each) {
  const Worker worker;
  for (int step = 0; step < steps; ++step) {
    prepare_input();
    worker.launch(5);
    if (waits_for_each) check(cudaDeviceSynchronize());
  }
  return worker.runs() == steps;
}

int main(int argc, char** argv) {
  return run_variants(
      argc, argv, [] { return run_steps(true); }, [] { return run_steps(false); });
}
