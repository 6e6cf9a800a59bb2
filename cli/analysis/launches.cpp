#include "cli/analysis/launches.hpp"

#include <sys/resource.h>

#include <queue>

namespace cuprofile::cli {
namespace {

/// The usual soft limit on open files is too low for the logs of a thousand ranks.
void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void for_each_launch(Job& job, ByteCount* progress, const LaunchVisitor& visit) {
  const std::uint64_t origin_ns = job.prescan().origin_ns;
  for (std::size_t log = 0; log < job.logs.size(); ++log) {
    LaunchReader rows(job.logs[log], job.filter, job.names, origin_ns, {.progress = progress});
    while (rows.next()) visit(log, rows);
    rows.reader().damage().describe(job.logs[log].name, job.warnings);
  }
}

void for_each_launch_merged(Job& job, const LaunchVisitor& visit) {
  allow_many_open_files();
  const std::uint64_t origin_ns = job.prescan().origin_ns;
  std::deque<LaunchReader> readers;
  using Next = std::pair<std::int64_t, std::size_t>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> waiting;
  const auto advance = [&](std::size_t log) {
    if (readers[log].next()) waiting.emplace(readers[log].launch().start_ns, log);
  };
  for (const LogFile& log : job.logs) {
    readers.emplace_back(log, job.filter, job.names, origin_ns);
    advance(readers.size() - 1);
  }
  while (!waiting.empty()) {
    const std::size_t log = waiting.top().second;
    waiting.pop();
    visit(log, readers[log]);
    advance(log);
  }
  for (std::size_t log = 0; log < readers.size(); ++log)
    readers[log].reader().damage().describe(job.logs[log].name, job.warnings);
}

}  // namespace cuprofile::cli
