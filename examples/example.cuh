// What the examples share: error checks, device memory, and the choice between the two variants.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

inline constexpr int block_size = 256;

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) { check(cudaMalloc(&data_, size * sizeof(T))); }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    check(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  ~DeviceArray() { cudaFree(data_); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  T* data() const { return data_; }

  /// Waits for the kernels launched so far, and stops the program if one failed.
  std::vector<T> to_host() const {
    check(cudaGetLastError());
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

/// Runs the variant that the argument names, or both. Each returns whether its result was right.
inline int run_variants(int argc, char** argv, bool (*bad)(), bool (*good)()) {
  const std::string_view chosen = argc > 1 ? argv[1] : "";
  if (argc > 2 || (argc == 2 && chosen != "bad" && chosen != "good")) {
    std::fprintf(stderr, "usage: %s [bad|good]\n", argv[0]);
    return 2;
  }
  const auto passes = [](const char* name, bool right) {
    std::printf("%s: the result is %s\n", name, right ? "right" : "WRONG");
    return right;
  };
  if (chosen != "good" && !passes("bad", bad())) return 1;
  if (chosen != "bad" && !passes("good", good())) return 1;
  return 0;
}
