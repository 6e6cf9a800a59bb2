// Kernels whose memory accesses are inlined: from this program's header, and from the toolkit's.

#include "tests/gpu/linked/linked.cuh"

extern "C" __global__ void own_inline(const float* from, float* to) {
  const float inlined = inlined_load(from);
  const float shifted = from[place() + 1];
  to[place()] = inlined + shifted;
}

extern "C" __global__ void toolkit_inline(const float* from, float* to) {
  const float read_only = __ldg(from + 8 * place());
  const float streamed = __ldcs(from + 2 * place());
  __stcg(to + 2 * place(), read_only + streamed);
}

void launch_inlined(const ProbeArrays& arrays) {
  own_inline<<<7, probe_threads>>>(arrays.from, arrays.to);
  toolkit_inline<<<7, probe_threads>>>(arrays.from, arrays.to);
}
