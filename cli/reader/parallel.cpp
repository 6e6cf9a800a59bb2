#include "cli/reader/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace cuprofile::cli {

unsigned usable_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  std::size_t failed_index = count;
  const auto take_work = [&] {
    for (std::size_t index = 0; (index = next++) < count;) {
      try {
        work(index);
      } catch (...) {
        const std::lock_guard lock(failure_mutex);
        if (index < failed_index) failure = std::current_exception();
        failed_index = std::min(failed_index, index);
        next = count;
      }
    }
  };

  const std::size_t wanted = std::min<std::size_t>(threads == 0 ? usable_cores() : threads, count);
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < wanted) helpers.emplace_back(take_work);
  } catch (const std::system_error&) {
    // Login nodes limit a user's threads. Those that did start share the work.
  }
  take_work();
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace cuprofile::cli
