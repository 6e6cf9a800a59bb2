// Every way of giving the GPU work.

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "tests/gpu/programs/scenario.cuh"

/// One warp, one sector too many for each of its 28 other threads.
extern "C" __global__ void small_strided(float* a) { a[threadIdx.x] = a[32 * threadIdx.x]; }

template <class Body>
static cudaGraphExec_t capture(cudaStream_t stream, Body body) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  body();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&ready, graph));
  return ready;
}

SCENARIO(launch_calls) {
  float* a = device_array<float>(1024);
  void* arguments[] = {&a};
  small_strided<<<1, 32>>>(a);
  small_strided<<<1, 32, 0, cudaStreamPerThread>>>(a);
  cudaLaunchConfig_t config{1, 32};
  check(cudaLaunchKernelEx(&config, small_strided, a));
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(small_strided), 1, 32, arguments));
  small_strided<<<1, 5000>>>(a);
  say(cudaGetErrorName(cudaGetLastError()));
  small_strided<<<1, 32>>>(a);
  synchronize();
}

SCENARIO(copies) {
  char* device = device_array<char>(8192);
  std::vector<char> pageable(8192);
  char* locked = nullptr;
  check(cudaMallocHost(&locked, 8192));
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc channel = cudaCreateChannelDesc<char>();
  check(cudaMallocArray(&array, &channel, 64, 4));
  check(cudaMemcpy(device, pageable.data(), 100, cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(device, locked, 200, cudaMemcpyHostToDevice));
  check(cudaMemcpy(locked, device, 300, cudaMemcpyDeviceToHost));
  check(cudaMemcpyAsync(device + 4096, device, 400, cudaMemcpyDeviceToDevice));
  check(cudaMemset(device, 1, 500));
  check(cudaMemcpy2DToArray(array, 0, 0, pageable.data(), 64, 64, 4, cudaMemcpyHostToDevice));
  synchronize();
}

SCENARIO(spin) {
  for (int i = 0; i < 3; ++i) spin<<<1, 1>>>(number);
  synchronize();
}

SCENARIO(two_streams) {
  load(spin);
  for (cudaStream_t stream : {new_stream(), new_stream()}) spin<<<1, 1, 0, stream>>>(100'000);
  synchronize();
}

// Eight threads, each on a shared stream and on its own, with copies and memsets in between.
SCENARIO(threads) {
  cudaStream_t shared = new_stream();
  std::vector<std::thread> threads;
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([=] {
      float* a = device_array<float>(2048);
      cudaStream_t own = new_stream();
      for (long i = 0; i < number; ++i) {
        small_strided<<<1, 32, 0, i % 2 == 0 ? shared : own>>>(a);
        if (i % 4 == 0) check(cudaMemsetAsync(a, 0, 4096, own));
        if (i % 4 == 2) check(cudaMemcpyAsync(a + 1024, a, 4096, cudaMemcpyDeviceToDevice, own));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  synchronize();
}

// Launches for half a second while other threads make other calls: one thread for each bit of the number.
SCENARIO(busy_neighbours) {
  float* a = device_array<float>(4096);
  std::vector<float> host(1024);
  cudaStream_t side = new_stream();
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  void* memory[3] = {};
  const std::function<void()> chores[] = {
      [&] { check(cudaMemsetAsync(a + 1024, 0, 4096, side)); },
      [&] { check(cudaMemcpyAsync(a + 2048, a + 3072, 4096, cudaMemcpyDeviceToDevice, side)); },
      [&] { check(cudaMemcpy(host.data(), a, 4096, cudaMemcpyDeviceToHost)); },
      [&] { check(cudaMalloc(&memory[0], 1 << 22)), check(cudaFree(memory[0])); },
      [&] { check(cudaMallocHost(&memory[1], 4096)), check(cudaFreeHost(memory[1])); },
      [&] { check(cudaMallocAsync(&memory[2], 4096, side)), check(cudaFreeAsync(memory[2], side)); },
      [&] { check(cudaStreamDestroy(new_stream())); },
      [&] { check(cudaEventRecord(event, side)), check(cudaEventSynchronize(event)); },
      [&] { check(cudaStreamSynchronize(side)); },
      [&] { check(cudaDeviceSynchronize()); },
      [&] {
        cudaLibrary_t library = nullptr;
        cudaKernel_t kernel = nullptr;
        const char* code = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry other() { ret; }";
        check(cudaLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
        check(cudaLibraryGetKernel(&kernel, library, "other"));
        load(static_cast<const void*>(kernel));
        check(cudaLibraryUnload(library));
      },
      [&] { std::thread([&] { check(cudaMemsetAsync(a + 1024, 0, 4096, side)); }).join(); },
      [&] {
        cudaStream_t brief = new_stream();
        check(cudaMemsetAsync(a + 2048, 0, 4096, brief));
        check(cudaStreamDestroy(brief));
      },
  };
  std::atomic<bool> done{false};
  std::vector<std::thread> threads;
  small_strided<<<1, 32>>>(a);
  for (const std::function<void()>& chore : chores) {
    if ((number >> (&chore - chores) & 1) == 0) continue;
    threads.emplace_back([&] {
      while (!done) chore();
    });
  }
  long launches = 1;
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  for (; std::chrono::steady_clock::now() < end; ++launches) small_strided<<<1, 32>>>(a);
  done = true;
  for (std::thread& thread : threads) thread.join();
  synchronize();
  std::printf("%ld\n", launches);
}

// A graph of three kernels, replayed five times in each of two windows, and outside them.
SCENARIO(graph_windows) {
  cudaStream_t stream = new_stream();
  empty<<<1, 1, 0, stream>>>();
  cudaGraphExec_t graph = capture(stream, [=] {
    for (int node = 0; node < 3; ++node) spin<<<1, 1, 0, stream>>>(100);
  });
  for (int window = 0; window < 2; ++window) {
    check(cudaGraphLaunch(graph, stream));
    check(cudaProfilerStart());
    for (int i = 0; i < 5; ++i) {
      if (number > 0) spin<<<1, 1, 0, stream>>>(1);
      check(cudaGraphLaunch(graph, stream));
    }
    check(cudaProfilerStop());
    empty<<<1, 1, 0, stream>>>();
  }
  synchronize();
}

SCENARIO(capture_beside_launches) {
  float* a = device_array<float>(1024);
  load(spin);
  std::atomic<long> launches{0};
  std::atomic<bool> done{false};
  std::thread other([&] {
    cudaStream_t stream = new_stream();
    for (; !done; ++launches) small_strided<<<1, 32, 0, stream>>>(a);
    check(cudaGetLastError());
  });
  cudaStream_t stream = new_stream();
  const auto let_other_launch = [&] {
    for (const long before = launches; launches < before + 3;) std::this_thread::yield();
  };
  for (int i = 0; i < 20; ++i) {
    let_other_launch();
    capture(stream, [&] {
      spin<<<1, 1, 0, stream>>>(1);
      let_other_launch();
    });
  }
  done = true;
  other.join();
  synchronize();
  std::printf("%ld\n", launches.load());
}

// Graphs of 100 nodes, a copy and a memset among them.
// For this many seconds, with the host ahead of the GPU.
SCENARIO(steps_with_graph) {
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = capture(stream, [=] {
    for (int node = 0; node < 20; ++node) empty<<<1, 1, 0, stream>>>();
  });
  float* array = device_array<float>(1024);
  for (const time_t end = time(nullptr) + number; time(nullptr) < end;) {
    for (int step = 0; step < 20; ++step) {
      spin<<<1, 1, 0, stream>>>(500);
      check(cudaGraphLaunch(graph, stream));
      check(cudaMemsetAsync(array, 0, 4096, stream));
    }
    synchronize();
  }
}

// For so many seconds, four threads are nearly always in a memset, a copy or a launch.
SCENARIO(busy_calls) {
  std::vector<std::thread> threads;
  std::atomic<long> longest_ms{0};
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(number);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      float* a = device_array<float>(2048);
      cudaStream_t own = new_stream();
      float result = 0;
      empty<<<1, 1, 0, own>>>();
      for (auto before = std::chrono::steady_clock::now(); before < end;) {
        for (int i = 0; i < 20; ++i) {
          check(cudaMemsetAsync(a, 0, 4096, own));
          if (t == 1) check(cudaMemcpyAsync(a + 1024, a, 4096, cudaMemcpyDeviceToDevice, own));
          if (t == 2) check(cudaMemcpyAsync(&result, a, sizeof result, cudaMemcpyDeviceToHost, own));
          if (t == 3) empty<<<1, 1, 0, own>>>();
        }
        check(cudaStreamSynchronize(own));
        const auto now = std::chrono::steady_clock::now();
        const long ms = (now - std::exchange(before, now)) / std::chrono::milliseconds(1);
        if (ms > longest_ms) longest_ms = ms;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("longest round %ld ms\n", longest_ms.load());
}

SCENARIO(graph_nodes) {
  float* a = device_array<float>(2048);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = capture(stream, [=] {
    for (int node = 0; node < 98; ++node) empty<<<1, 1, 0, stream>>>();
    check(cudaMemcpyAsync(a + 1024, a, 4096, cudaMemcpyDeviceToDevice, stream));
    check(cudaMemsetAsync(a, 0, 4096, stream));
  });
  const long launches = number / 100;
  for (long i = 0; i < launches; ++i) {
    check(cudaGraphLaunch(graph, stream));
    if (i % 100 == 99) synchronize();
    if (i == launches / 4) report_memory("early");
  }
  synchronize();
  report_memory("end");
}

SCENARIO(device_memory_full) {
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = capture(stream, [=] {
    for (int node = 0; node < 1000; ++node) empty<<<1, 1, 0, stream>>>();
  });
  check(cudaGraphUpload(graph, stream));
  load(spin);
  void* memory = nullptr;
  for (std::size_t size = std::size_t{1} << 34; size >= 1 << 16; size /= 2) {
    while (cudaMalloc(&memory, size) == cudaSuccess) {
    }
  }
  cudaGetLastError();
  spin<<<1, 1, 0, stream>>>(1'000'000);
  for (long i = 0; i < number / 1000; ++i) check(cudaGraphLaunch(graph, stream));
  synchronize();
}

SCENARIO(ranges) {
  nvtxRangePushA("before CUDA");
  spin<<<1, 1>>>(1000);
  nvtxRangePushA("inner");
  spin<<<1, 1>>>(2000);
  nvtxRangePop();
  synchronize();
  nvtxRangePop();
}
