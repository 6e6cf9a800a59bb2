// Kernels that nobody here wrote. Each scenario prints a result, which must not change under the shim.

#include <cublas_v2.h>
#include <cufft.h>

#include <numeric>
#include <vector>

#include "tests/gpu/programs/scenario.cuh"

constexpr int side = 512;

static float* filled_matrix() {
  std::vector<float> host(2 * side * side);
  for (std::size_t i = 0; i < host.size(); ++i) host[i] = static_cast<float>(i % 7);
  float* matrix = device_array<float>(host.size());
  check(cudaMemcpy(matrix, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice));
  return matrix;
}

static void print_sum(int status, const float* matrix) {
  std::vector<float> host(side * side);
  check(cudaMemcpy(host.data(), matrix, host.size() * sizeof(float), cudaMemcpyDeviceToHost));
  std::printf("status %d, sum %.9g\n", status, std::accumulate(host.begin(), host.end(), 0.0));
}

SCENARIO(cublas) {
  float* a = filled_matrix();
  float* c = filled_matrix();
  const float one = 1;
  cublasHandle_t handle = nullptr;
  int status = cublasCreate(&handle);
  status |=
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, side, side, side, &one, a, side, a, side, &one, c, side);
  status |= cublasSaxpy(handle, side * side, &one, a, 1, c, 1);
  print_sum(status, c);
}

SCENARIO(cufft) {
  float* a = filled_matrix();
  auto* complex = reinterpret_cast<cufftComplex*>(a);
  cufftHandle plan = 0;
  int status = cufftPlan2d(&plan, side, side, CUFFT_C2C);
  status |= cufftExecC2C(plan, complex, complex, CUFFT_FORWARD);
  print_sum(status, a);
}
