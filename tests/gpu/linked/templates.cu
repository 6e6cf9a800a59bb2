// Kernels that have the same source lines, and counts of their own.

#include "tests/gpu/linked/linked.cuh"

template <class Value, int stride>
__global__ void gather(const Value* from, Value* to) {
  const Value gathered = from[stride * place()];
  to[place()] = gathered;
}

template <class Value, int stride>
static void launch_gather(const ProbeArrays& arrays, int blocks) {
  gather<Value, stride><<<blocks, probe_threads>>>(reinterpret_cast<const Value*>(arrays.from),
                                                   reinterpret_cast<Value*>(arrays.to));
}

void launch_templates(const ProbeArrays& arrays) {
  launch_gather<float, 1>(arrays, 1);
  launch_gather<float, 2>(arrays, 2);
  launch_gather<float, 8>(arrays, 3);
  launch_gather<double, 2>(arrays, 4);
  launch_gather<char, 4>(arrays, 5);
  launch_gather<float, 2>(arrays, 6);
}
