// Pageable copies: each step uploads 32 MiB. Profile it with timeline.cfg and look at the copies' bandwidth.
//
// bad   From a std::vector. The driver stages it piece by piece, and no kernel runs meanwhile.
// good  From pinned memory, on a stream of its own, beside the step's kernel.
#include "examples/work.cuh"

constexpr int steps = 20;
constexpr std::size_t bytes = std::size_t{32} << 20;

static bool from_pageable_memory() {
  const std::vector<char> input(bytes, 1);
  const DeviceArray<char> on_device(bytes);
  const Worker worker;
  for (int step = 0; step < steps; ++step) {
    check(cudaMemcpy(on_device.data(), input.data(), bytes, cudaMemcpyHostToDevice));
    worker.launch(3);
  }
  return worker.runs() == steps;
}

static bool from_pinned_memory() {
  std::vector<char> input(bytes, 1);
  check(cudaHostRegister(input.data(), bytes, cudaHostRegisterDefault));
  const DeviceArray<char> on_device(bytes);
  const Worker worker;
  cudaStream_t uploads = nullptr;
  check(cudaStreamCreateWithFlags(&uploads, cudaStreamNonBlocking));
  for (int step = 0; step < steps; ++step) {
    check(cudaMemcpyAsync(on_device.data(), input.data(), bytes, cudaMemcpyHostToDevice, uploads));
    check(cudaStreamSynchronize(uploads));
    worker.launch(3);
  }
  const bool right = worker.runs() == steps;
  check(cudaStreamDestroy(uploads));
  check(cudaHostUnregister(input.data()));
  return right;
}

int main(int argc, char** argv) { return run_variants(argc, argv, from_pageable_memory, from_pinned_memory); }
