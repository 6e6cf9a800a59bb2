// Kernels that share the device functions of another file.

#include "tests/gpu/linked/linked.cuh"

extern "C" __global__ void calls_far(const float* from, float* to) { plain_store(to, far_load(from) + 1); }

extern "C" __global__ void calls_all(const float* from, float* to) {
  const float sum = near_load(from) + far_load(from) + inlined_load(from);
  to[place()] = sum + 1;
}

extern "C" __global__ void calls_by_pointer(const float* from, float* to, bool far) {
  float (*volatile chosen)(const float*) = far ? far_load : near_load;
  const float pointed_at = chosen(from);
  to[place()] = pointed_at + 1;
}

void launch_callers(const ProbeArrays& arrays) {
  calls_by_pointer<<<8, probe_threads>>>(arrays.from, arrays.to, true);
  calls_far<<<9, probe_threads>>>(arrays.from, arrays.to);
  calls_all<<<10, probe_threads>>>(arrays.from, arrays.to);
  calls_far<<<11, probe_threads>>>(arrays.from, arrays.to);
  calls_by_pointer<<<12, probe_threads>>>(arrays.from, arrays.to, true);
}

SCENARIO(all_files) {
  const ProbeArrays arrays;
  for (long round = 0; round < number; ++round) {
    launch_templates(arrays);
    launch_inlined(arrays);
    launch_callers(arrays);
  }
  synchronize();
  require(read_back(arrays.to + 12 * probe_threads - 1) == 1);
  launch_after(arrays);
}
