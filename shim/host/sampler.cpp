#include "shim/host/sampler.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>

#include "shim/support/fork_gate.hpp"

namespace cuprofile::host {
namespace {

constexpr Duration usual_interval = 5ms;
constexpr Duration longest_interval = 100ms;
/// Between windows and in a pause it only looks whether that is over, and keeps the rings from filling up.
constexpr Duration resting_interval = 25ms;
/// Samples between windows are for the totals, and for a job that hangs.
constexpr Duration between_windows_interval = 250ms;
constexpr double share_of_a_core = 0.025;
constexpr Duration budget_period = 250ms;

constexpr std::size_t most_sampled_threads = 32;
constexpr std::size_t most_known_threads = 4096;
constexpr Duration place_is_kept_for = 5s;
constexpr std::size_t most_waiting_output = std::size_t{1} << 17;
constexpr Duration finish_timeout = 500ms;

template <class Value>
std::uint64_t append_bounded(std::vector<Value>& to, const std::vector<Value>& more) {
  if (to.size() >= most_waiting_output) return more.size();
  to.insert(to.end(), more.begin(), more.end());
  return 0;
}

}  // namespace

Sampler::Sampler(const Memory& memory, const std::optional<Python>& python, const TraceWindows& windows,
                 CallWatcher& watcher, StackTree& tree, MissingParts& missing)
    : windows_(windows),
      watcher_(watcher),
      reader_(memory, python, tree),
      tools_{memory, python, reader_, missing},
      jitter_(static_cast<std::uint32_t>(unix_ns())),
      interval_(usual_interval) {}

void Sampler::start() {
  if (has_started_.exchange(true)) return;
  last_tick_ = last_samples_ = budget_since_ = Clock::now();
  try {
    worker_.start(
        "cuprofile-host", {}, [this] { work(); },
        [this](const char* what) { tools_.missing.add("some samples", what); });
    is_running_ = true;
  } catch (const std::runtime_error& error) {
    tools_.missing.add("all samples", error.what());
  }
}

void Sampler::finish() {
  if (!is_running_) return;
  is_finishing_ = true;
  worker_.run(
      [this] {
        look_at_threads(Clock::now());
        deliver(true);
      },
      Clock::now() + finish_timeout);
}

Sampler::Output Sampler::take() {
  const std::lock_guard lock(mutex_);
  output_.lost_calls += watcher_.take_lost_calls();
  return std::exchange(output_, {.calls_complete_before = output_.calls_complete_before});
}

// Each return to the worker costs a wake-up.
void Sampler::work() {
  do {
    round();
  } while (!is_finishing_);
}

void Sampler::round() {
  // At even distances, a periodic job would always be met at the same place.
  const bool was_resting = traced_since_ns_ == 0;
  const double stretch = std::uniform_real_distribution(0.5, 1.5)(jitter_);
  const auto sleep =
      std::chrono::duration_cast<Duration>((was_resting ? resting_interval : interval_) * stretch);
  std::this_thread::sleep_for(std::max<Duration>(last_tick_ + sleep - Clock::now(), usual_interval / 5));

  const ForkGate::AtWork at_work;
  const Time now = last_tick_ = Clock::now();
  const bool is_paused = is_finishing_ || watcher_.is_paused();
  const bool is_traced = !is_paused && windows_.is_open();
  if (is_traced == was_resting) traced_since_ns_ = is_traced ? unix_ns() : 0;
  look_at_threads(now);
  const Duration elapsed = now - last_samples_;
  if (is_traced && !was_resting) {
    // After a stop of the process, or a long wait for a core, one sample must not stand for all that time.
    take_samples(std::min(elapsed, 2 * interval_), interval_ > 2 * usual_interval);
  } else if (!is_paused && !is_traced && elapsed >= between_windows_interval) {
    take_samples(std::min(elapsed, 2 * between_windows_interval), true);
  } else {
    if (is_paused || is_traced) last_samples_ = now;
    for (Watched& watched : threads_) {
      if (watched.sampler) watched.sampler->skip();
    }
  }
  deliver(false);
  keep_within_budget(now);
}

void Sampler::look_at_threads(Time now) {
  for (std::shared_ptr<FeedingThread>& thread : watcher_.take_new_threads()) {
    if (threads_.size() < most_known_threads) {
      Watched& watched = threads_.emplace_back();
      watched.thread = std::move(thread);
      watched.last_fed = now;
    }
  }
  std::vector<std::tuple<std::uint64_t, pid_t, GpuSet>> feeders;
  unsigned busy = 0;
  for (Watched& watched : threads_) {
    FeedingThread& thread = *watched.thread;
    if (thread.gpus_fed.load() != 0) {
      const std::uint64_t first_ns = thread.first_fed_ns.load(std::memory_order_relaxed);
      const GpuSet gpus = thread.gpus_fed.exchange(0);
      feeders.emplace_back(first_ns, thread.id, gpus);
      watched.fed |= gpus;
      watched.last_fed = now;
    }
    if (now - watched.last_fed < 1s) ++busy;
  }
  std::sort(feeders.begin(), feeders.end());
  for (const auto& [first_ns, thread, gpus] : feeders) blame_.fed(thread, gpus);
  watcher_.share_budget_among(busy);
}

// Each sampled thread has a ring of locked memory. Of very many threads, those that feed a GPU now are taken.
void Sampler::choose_threads(Time now) {
  auto sampled = static_cast<std::size_t>(
      std::ranges::count_if(threads_, [](const Watched& watched) { return watched.sampler.has_value(); }));
  for (Watched& watched : threads_) {
    if (watched.sampler || watched.thread->has_ended) continue;
    if (sampled >= most_sampled_threads) {
      if (watched.fed == 0) continue;
      const auto idle = std::ranges::find_if(threads_, [now](const Watched& other) {
        return other.sampler && !other.thread->has_started_cuda && now - other.last_fed > place_is_kept_for;
      });
      if (idle == threads_.end()) {
        tools_.missing.add("some threads", "more than 32 threads feed the GPU at once");
        return;
      }
      idle->sampler.reset();
      --sampled;
    }
    watched.sampler.emplace(*watched.thread, tools_);
    ++sampled;
  }
}

void Sampler::take_samples(Duration weight, bool is_coarse) {
  last_samples_ = last_tick_;
  choose_threads(last_tick_);
  std::vector<Blame::Seen> seen;
  std::vector<Sample> samples;
  bool follows_work = false;
  const std::uint64_t now_ns = unix_ns();
  for (Watched& watched : threads_) {
    const bool has_fed = std::exchange(watched.fed, 0) != 0;
    follows_work = follows_work || has_fed;
    if (!watched.sampler || watched.thread->has_ended) continue;
    seen.push_back({watched.thread->id,
                    watched.sampler->sample({now_ns, to_ns(weight), is_coarse, has_fed}, samples),
                    watched.thread->has_started_cuda});
  }
  const bool is_in_sampled_window = windows_.phase() == TraceWindows::Phase::sampled;
  for (Sample& sample : samples) {
    sample.follows_work = follows_work;
    sample.traced_since_ns = traced_since_ns_;
    sample.is_in_sampled_window = is_in_sampled_window;
  }
  blame_.add_tick(now_ns, std::move(seen), std::move(samples));
}

SeenCall Sampler::resolve(const CallCapture& capture) {
  SeenCall call = capture.call;
  if (capture.stack) {
    const NativeStack native =
        reader_.unwind({capture.registers, {capture.stack.get(), capture.stack_size}, call.end_ns}, false);
    call.stack = reader_.native_path(native, 0).stack;
  } else {
    call.stack = reader_.python_stack(capture.python);
  }
  return call;
}

void Sampler::deliver(bool is_last) {
  const Time began = Clock::now();
  std::vector<SeenCall> calls;
  std::vector<CallCapture> captures;
  threads_.remove_if([&](Watched& watched) {
    const bool has_ended = watched.thread->has_ended;
    captures.clear();
    {
      const std::lock_guard lock(watched.thread->mutex);
      captures.swap(watched.thread->captures);
    }
    for (const CallCapture& capture : captures) calls.push_back(resolve(capture));
    return has_ended;
  });
  std::vector<Sample> samples;
  blame_.release(unix_ns(), is_last, samples);

  const std::lock_guard lock(mutex_);
  output_.lost_samples += append_bounded(output_.samples, samples);
  output_.lost_calls += append_bounded(output_.calls, calls);
  output_.calls_complete_before = began;
}

void Sampler::keep_within_budget(Time now) {
  if (now - budget_since_ < budget_period) return;
  const std::uint64_t cpu_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID).value_or(0);
  const double share =
      static_cast<double>(cpu_ns - budget_cpu_ns_) / static_cast<double>(to_ns(now - budget_since_));
  // One dear moment, as when a large library's symbols are read, changes little.
  const double change = std::min(share / share_of_a_core, 1.25);
  // A process that was stopped has not saved up that time.
  if (change > 1 || now - budget_since_ < 2 * budget_period) {
    interval_ = std::clamp(std::chrono::duration_cast<Duration>(interval_ * change), usual_interval,
                           longest_interval);
  }
  budget_since_ = now;
  budget_cpu_ns_ = cpu_ns;
}

}  // namespace cuprofile::host
