#include "shim/trace/nvtx_ranges.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "common/support/clock.hpp"
#include "shim/support/per_thread.hpp"

namespace cuprofile {
namespace {

/// Programs that never pop, or never end, must not eat the memory.
constexpr std::size_t most_open = 1024;
constexpr std::size_t most_started = 100'000;
constexpr std::size_t most_finished = 200'000;

void close(Range& range) {
  std::uint64_t still_open = 0;
  range.ended_ns.compare_exchange_strong(still_open, unix_ns());
}

struct ThreadRanges {
  std::uint32_t thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
  OpenRanges open;
  std::shared_ptr<const OpenRanges> snapshot;
  std::size_t pushes_ignored = 0;

  void forget_ended() {
    if (std::erase_if(open, [](const auto& range) { return range->ended_ns != 0; }) > 0) snapshot.reset();
  }

  void close_nested() {
    for (const std::shared_ptr<Range>& range : open) {
      if (range->is_nested) close(*range);
    }
  }

  ~ThreadRanges() { close_nested(); }
};

using Mine = PerThread<ThreadRanges>;

}  // namespace

NvtxRanges& NvtxRanges::instance() {
  static auto* const ranges = new NvtxRanges;  // Never destroyed: static destructors use NVTX too.
  return *ranges;
}

std::shared_ptr<Range> NvtxRanges::open(std::string name) {
  seen_ = true;
  ThreadRanges& mine = Mine::get();
  mine.forget_ended();
  if (mine.open.size() >= most_open) {
    ++dropped_;
    return nullptr;
  }
  std::shared_ptr<Range> range(new Range, [this](Range* finished) {
    finish(*finished);
    delete finished;
  });
  range->totals = {std::move(name), unix_ns(), 0, mine.thread, static_cast<std::uint32_t>(mine.open.size())};
  mine.open.push_back(range);
  mine.snapshot.reset();
  return range;
}

void NvtxRanges::push(const void* domain, std::string name) {
  if (const std::shared_ptr<Range> range = open(std::move(name))) {
    range->domain = domain;
    range->is_nested = true;
  } else {
    ++Mine::get().pushes_ignored;
  }
}

void NvtxRanges::pop(const void* domain) {
  ThreadRanges& mine = Mine::get();
  if (mine.pushes_ignored > 0) {
    --mine.pushes_ignored;
    return;
  }
  const auto innermost = std::find_if(mine.open.rbegin(), mine.open.rend(), [domain](const auto& range) {
    return range->is_nested && range->domain == domain;
  });
  if (innermost != mine.open.rend()) close(**innermost);
  mine.forget_ended();
}

std::uint64_t NvtxRanges::start(std::string name) {
  const std::shared_ptr<Range> range = open(std::move(name));
  if (!range) return 0;
  const std::lock_guard lock(mutex_);
  if (started_.size() < most_started) started_.emplace(last_id_ + 1, range);
  return ++last_id_;
}

void NvtxRanges::end(std::uint64_t id) {
  std::unique_lock lock(mutex_);
  const auto entry = started_.extract(id);
  lock.unlock();
  if (entry) close(*entry.mapped());
  Mine::get().forget_ended();
}

std::shared_ptr<const OpenRanges> NvtxRanges::open_on_this_thread() {
  ThreadRanges* mine = Mine::find();
  if (mine == nullptr) return nullptr;
  mine->forget_ended();
  if (!mine->snapshot && !mine->open.empty()) mine->snapshot = std::make_shared<const OpenRanges>(mine->open);
  return mine->snapshot;
}

void NvtxRanges::end_all_of_this_thread() {
  ThreadRanges& mine = Mine::get();
  std::vector<std::uint64_t> ids;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, range] : started_) ids.push_back(id);
  }
  for (const std::uint64_t id : ids) end(id);
  mine.close_nested();
  mine.forget_ended();
}

void NvtxRanges::finish(Range& range) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    if (range.ended_ns != 0 && finished_.size() < most_finished) {
      range.totals.end_ns = std::max(range.ended_ns.load(), range.totals.start_ns);
      finished_.push_back(std::move(range.totals));
      return;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is counted below.
  }
  ++dropped_;
}

std::vector<RangeTotals> NvtxRanges::take_finished() {
  const std::lock_guard lock(mutex_);
  return std::exchange(finished_, {});
}

}  // namespace cuprofile
