#include "tests/bench/made_job.hpp"

#include <fmt/format.h>

#include <random>

namespace cuprofile::test {

std::vector<std::string> make_job(const std::filesystem::path& directory, std::uint64_t rows,
                                  const LogShape& shape) {
  constexpr unsigned ranks = made_job_ranks;
  constexpr unsigned kernels = 24;
  std::vector<std::string> names;
  names.reserve(kernels);
  for (unsigned i = 0; i < kernels; ++i)
    names.push_back(fmt::format("_ZN6solver6kernel9advance{:02}IdLi128EEEvPT_PKS2_mi", i));
  std::vector<std::string> logs;
  std::mt19937_64 random(1);
  for (unsigned rank = 0; rank < ranks; ++rank) {
    logs.push_back(rank_log(directory, rank));
    write_notes(logs.back(), rank, ranks);
    MadeLog log(logs.back(), shape);
    std::uint64_t now_ns = 0;
    std::vector<std::uint64_t> counters(shape.counters.size());
    for (std::uint64_t row = rank; row < rows; row += ranks) {
      const std::uint64_t length_ns = 2000 + random() % 200'000;
      for (std::uint64_t& counter : counters) counter = random() % 1'000'000;
      if (random() % 10 == 0) {
        log.copy("memcpyHtoDasync", now_ns - std::min(now_ns, length_ns), length_ns, 1 << 20, 13);
      } else {
        log.kernel(names[random() % kernels], now_ns, length_ns, counters);
        now_ns += length_ns + random() % 5000;
      }
    }
  }
  return logs;
}

}  // namespace cuprofile::test
