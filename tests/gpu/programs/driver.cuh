#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

// The driver API without linking to it, as a build machine may have no libcuda.

template <class Function>
Function* driver_function(const char* symbol) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), symbol);
  if (function != nullptr) return reinterpret_cast<Function*>(function);
  std::printf("the driver has no %s\n", symbol);
  std::exit(1);
}

// Two steps, so that cuda.h's macros first turn a name into its versioned symbol.
#define DRIVER_SYMBOL(symbol) driver_function<decltype(symbol)>(#symbol)
#define DRIVER(name) DRIVER_SYMBOL(name)

inline void check(CUresult result, int line = __builtin_LINE()) {
  if (result == CUDA_SUCCESS) return;
  std::printf("line %d: driver error %d\n", line, result);
  std::exit(1);
}
