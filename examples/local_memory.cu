// Local memory: find each word's most frequent hex digit. Profile it with local_memory.cfg and look at
// local_load and local_store.
//
// bad   The tally is an array indexed by data. Registers cannot be indexed, so it lives in local memory.
// good  Every index is known at compile time, and the tally stays in registers.
#include "examples/example.cuh"

constexpr int word_count = 1 << 20;
constexpr int digits_per_word = 8;
constexpr int digit_values = 16;

__host__ __device__ inline unsigned digit_of(unsigned word, int place) { return word >> (4 * place) & 15; }

__host__ __device__ inline unsigned most_frequent(const unsigned (&tally)[digit_values]) {
  unsigned best = 0;
  unsigned best_count = 0;
  for (unsigned digit = 0; digit < digit_values; ++digit) {
    best = tally[digit] > best_count ? digit : best;
    best_count = tally[digit] > best_count ? tally[digit] : best_count;
  }
  return best;
}

__host__ __device__ inline unsigned by_indexing(unsigned word) {
  unsigned tally[digit_values] = {};
  for (int place = 0; place < digits_per_word; ++place) ++tally[digit_of(word, place)];
  return most_frequent(tally);
}

__device__ inline unsigned by_comparing(unsigned word) {
  unsigned tally[digit_values] = {};
#pragma unroll
  for (unsigned digit = 0; digit < digit_values; ++digit) {
    for (int place = 0; place < digits_per_word; ++place) tally[digit] += digit_of(word, place) == digit;
  }
  return most_frequent(tally);
}

__global__ void tally_in_local_memory(unsigned* words) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  words[i] = by_indexing(words[i]);
}

__global__ void tally_in_registers(unsigned* words) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  words[i] = by_comparing(words[i]);
}

static bool tallies_right(void (*kernel)(unsigned*)) {
  std::vector<unsigned> words(word_count);
  for (unsigned i = 0; i < word_count; ++i) words[i] = i * 2654435761u;
  const DeviceArray<unsigned> on_device(words);
  kernel<<<word_count / block_size, block_size>>>(on_device.data());
  for (unsigned& word : words) word = by_indexing(word);
  return on_device.to_host() == words;
}

int main(int argc, char** argv) {
  return run_variants(
      argc, argv, [] { return tallies_right(tally_in_local_memory); },
      [] { return tallies_right(tally_in_registers); });
}
