#include <unistd.h>

#include <fstream>

#include "tests/gpu/programs/scenario.cuh"

extern "C" __global__ void empty() {}

extern "C" __global__ void spin(long microseconds) {
  for (const long start = gpu_nanoseconds(); gpu_nanoseconds() - start < 1000 * microseconds;) {
  }
}

void report_memory(const char* name) {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  std::printf("%s %ld %zu\n", name, pages * getpagesize() / 1024, (total - free) / 1024);
}

int main(int argc, char** argv) {
  const auto scenario = scenarios().find(argc > 1 ? argv[1] : "");
  if (scenario == scenarios().end()) {
    for (const auto& [name, run] : scenarios()) std::fprintf(stderr, "usage: %s %s\n", argv[0], name.c_str());
    return 2;
  }
  scenario->second(argc > 2 ? std::atol(argv[2]) : 0);
  return 0;
}
