#include "shim/host/thread_sampler.hpp"

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include "common/support/file.hpp"
#include "common/support/text.hpp"

namespace cuprofile::host {
namespace {

// Below Python only the innermost frames are needed. A ring holds eight samples.
constexpr std::size_t stack_below_python = std::size_t{30} << 10;
constexpr std::size_t ring_below_python = std::size_t{256} << 10;
constexpr std::size_t native_stack = std::size_t{62} << 10;
constexpr std::size_t native_ring = std::size_t{512} << 10;
constexpr std::size_t blocked_native_stack = std::size_t{128} << 10;

/// The ring's samples are of other moments than the Python frames. They belong together only where the
/// thread stays in one line and one native function for this many of each, in turn.
constexpr unsigned samples_of_a_long_call = 5;

constexpr auto ring_period_ns = static_cast<std::int64_t>(PerfRing::period.count());
/// Ticks and the ring's samples come at different moments, so their counts differ by this much by chance.
constexpr std::int64_t unseen_by_chance_ns = 2 * ring_period_ns;
constexpr std::size_t most_unseen = 100;
constexpr std::size_t whole_ring = 16;

/// The frames that two stacks have in common.
StackId common_callers(const NativePath& a, const NativePath& b) {
  StackId common = 0;
  for (std::size_t i = 0; i < std::min(a.steps.size(), b.steps.size()); ++i) {
    if (a.steps[i].function != b.steps[i].function) break;
    common = a.steps[i].stack;
    if (a.steps[i].stack != b.steps[i].stack) break;
  }
  return common;
}

}  // namespace

ThreadSampler::ThreadSampler(const FeedingThread& thread, SamplerTools& tools)
    : thread_(thread), tools_(tools) {
  if (tools.python) python_.emplace(tools.memory, *tools.python, thread.pthread, false);
  try {
    ring_.emplace(thread.id, python_ ? stack_below_python : native_stack,
                  python_ ? ring_below_python : native_ring);
  } catch (const std::runtime_error& error) {
    if (!thread.has_ended) tools.missing.add("the native frames of running threads", error.what());
  }
}

void ThreadSampler::drain(std::size_t most, const PerfRing::Visit& visit) {
  if (ring_) ring_->drain(most, visit);
}

void ThreadSampler::skip() { drain(0, {}); }

ThreadSampler::Stance ThreadSampler::sample(const Tick& tick, std::vector<Sample>& samples) {
  const std::size_t earlier = samples.size();
  const Stance stance = take_samples(tick, samples);
  for (Sample& sample : std::span(samples).subspan(earlier)) {
    // Native frames that reach into the driver have the call already.
    if (sample.allocating == nullptr || sample.state == HostState::cuda ||
        sample.state == HostState::profiler)
      continue;
    sample.stack = tools_.reader.driver_call(sample.allocating, sample.stack);
    sample.state = HostState::cuda;
  }
  return stance;
}

ThreadSampler::Stance ThreadSampler::take_samples(const Tick& tick, std::vector<Sample>& samples) {
  Sample sample{.time_ns = tick.time_ns,
                .weight_ns = tick.weight_ns,
                .thread = thread_.id,
                .allocating = thread_.allocating.load(std::memory_order_relaxed)};
  const std::optional<std::uint64_t> cpu_ns = cpu_time_ns(thread_.cpu_clock);
  if (!cpu_ns) return Stance::waits_for_work;
  cpu_ns_ = *cpu_ns;
  if (!blocked_ || blocked_->cpu_ns != *cpu_ns) {
    blocked_.reset();
    if (cpu_time_ns(thread_.cpu_clock) == cpu_ns) {
      const ThreadStatus status = read_thread_status(thread_.id);
      if (status.kind != ThreadStatus::Kind::runnable) blocked_ = sample_blocked(sample, status, *cpu_ns);
    }
  }
  if (blocked_) {
    if (ran_python_ || tick.is_coarse) skip();
    take_native_samples(samples);
    settle_unseen(ran_python_ ? nullptr : &blocked_->path, samples);
    if (!ran_python_) last_path_ = blocked_->path;
    last_line_ = 0;
    sample.stack = blocked_->sample.stack;
    sample.state = blocked_->sample.state;
    samples.push_back(sample);
    return blocked_->stance;
  }

  if (thread_.is_in_call.load(std::memory_order_relaxed)) sample.state = HostState::cuda;
  sample.time_ns = unix_ns();
  const PythonStack stack = python_ ? python_->read() : PythonStack{};
  ran_python_ = stack.exists();
  // The frames may be from after the call.
  if (thread_.allocating.load(std::memory_order_relaxed) != sample.allocating) sample.allocating = nullptr;
  if (ran_python_) {
    settle_unseen(nullptr, samples);
    sample_running_python(tick, sample, stack);
    samples.push_back(sample);
  } else {
    sample_running_native(tick, sample, samples);
  }
  return Stance::active;
}

// Nothing if the thread has run meanwhile, as the parts may then be of different moments.
std::optional<ThreadSampler::Blocked> ThreadSampler::sample_blocked(Sample sample, const ThreadStatus& status,
                                                                    std::uint64_t cpu_ns) {
  const bool is_in_call = thread_.is_in_call.load(std::memory_order_relaxed);
  const PythonStack python = python_ ? python_->read() : PythonStack{};
  const bool has_registers = status.kind == ThreadStatus::Kind::blocked;
  std::vector<std::byte>& buffer = tools_.stack_buffer;
  buffer.resize(blocked_native_stack);
  const std::size_t size = has_registers
                               ? tools_.memory.read_some(status.registers.stack_pointer, buffer.data(),
                                                         python.exists() ? stack_below_python : buffer.size())
                               : 0;
  if (cpu_time_ns(thread_.cpu_clock) != cpu_ns) return std::nullopt;
  if (!has_registers && !thread_.has_ended) {
    tools_.missing.add("the native frames of blocked threads",
                       concat("/proc/self/task/TID/syscall cannot be read (", error_text(status.error), ")"));
  }

  ran_python_ = python.exists();
  sample.state = is_in_call ? HostState::cuda : HostState::blocked;
  if (python.exists()) {
    sample.stack = tools_.reader.python_stack(python);
    if (status.futex && python_->interpreter().is_in_gil(*status.futex)) sample.state = HostState::gil;
  }
  NativePath path;
  if (has_registers && sample.state != HostState::gil) {
    const NativeStack native =
        tools_.reader.unwind({status.registers, {buffer.data(), size}}, python.exists());
    path = tools_.reader.native_path(native, sample.stack);
    sample.stack = path.stack;
    sample.state = path.state.value_or(sample.state);
  }
  const bool is_idle_helper =
      status.futex && !python.exists() && !thread_.has_started_cuda && sample.state == HostState::blocked;
  return Blocked{cpu_ns, sample, is_idle_helper ? Stance::waits_for_work : Stance::blocked, std::move(path)};
}

void ThreadSampler::sample_running_python(const Tick& tick, Sample& sample, const PythonStack& stack) {
  const PythonThread::Interpreter interpreter = python_->interpreter();
  if (interpreter.has_gil && sample.state != HostState::cuda)
    sample.state = interpreter.is_collecting ? HostState::gc : HostState::python;
  sample.stack = tools_.reader.python_stack(stack);

  const bool is_same_line = sample.stack == last_line_ && !tick.has_fed_gpu && !stack.lacks_callees;
  last_line_ = sample.stack;
  if (!is_same_line) {
    samples_in_callee_ = 0;
    return skip();
  }
  drain(1, [&](const StackCopy& copy) {
    const NativeStack native = tools_.reader.unwind(copy, true);
    if (!native.is_whole || native.frames.empty()) return;  // Native code may call the interpreter's helpers.
    const Address callee = native.frames.back().function;
    samples_in_callee_ = callee == last_callee_ ? samples_in_callee_ + 1 : 1;
    last_callee_ = callee;
    if (samples_in_callee_ < samples_of_a_long_call) return;
    callee_path_ = tools_.reader.native_path(native, sample.stack);
    if (sample.state != HostState::gc) sample.stack = callee_path_.stack;
  });
  if (samples_in_callee_ >= samples_of_a_long_call && callee_path_.state) {
    sample.stack = callee_path_.stack;
    sample.state = *callee_path_.state;
  }
}

void ThreadSampler::sample_running_native(const Tick& tick, const Sample& sample,
                                          std::vector<Sample>& samples) {
  if (!ring_) return samples.push_back(sample);
  if (tick.is_coarse) {
    settle_unseen(nullptr, samples);
    Sample newest = sample;
    drain(1, [&](const StackCopy& copy) {
      const NativePath path = tools_.reader.native_path(tools_.reader.unwind(copy, false), 0);
      newest.time_ns = copy.taken_ns;
      newest.allocating = nullptr;
      newest.stack = path.stack;
      newest.state = path.state.value_or(HostState::running);
    });
    return samples.push_back(newest);
  }
  take_native_samples(samples);
  unseen_ns_ += static_cast<std::int64_t>(tick.weight_ns);
  if (unseen_ns_ <= unseen_by_chance_ns) return;
  unseen_ns_ -= static_cast<std::int64_t>(tick.weight_ns);
  unseen_.push_back(sample);
  if (unseen_.size() < most_unseen) return;
  settle_unseen(nullptr, samples);
  if (samples.back().state == HostState::system) last_path_.reset();
}

void ThreadSampler::take_native_samples(std::vector<Sample>& samples) {
  std::vector<std::pair<std::uint64_t, NativePath>> paths;
  drain(whole_ring, [&](const StackCopy& copy) {
    paths.emplace_back(copy.taken_ns, tools_.reader.native_path(tools_.reader.unwind(copy, false), 0));
  });
  cpu_ns_seen_ += paths.size() * to_ns(PerfRing::period);
  for (auto& [time_ns, path] : paths) {
    settle_unseen(&path, samples);
    samples.push_back(
        {time_ns, to_ns(PerfRing::period), thread_.id, path.stack, path.state.value_or(HostState::running)});
    unseen_ns_ = std::max(unseen_ns_ - ring_period_ns, -unseen_by_chance_ns);
    last_path_ = std::move(path);
  }
}

// The ring does not sample a thread that waits for a core, or is in the kernel. The first has hardly moved
// since its last sample. The second can have, so its time goes to the callers which the samples before and
// after have in common.
void ThreadSampler::settle_unseen(const NativePath* next, std::vector<Sample>& samples) {
  const bool was_in_kernel = cpu_ns_ > cpu_ns_seen_ + to_ns(PerfRing::period) * 3 / 2;
  for (Sample& sample : unseen_) {
    if (was_in_kernel && sample.state == HostState::running) sample.state = HostState::system;
    if (last_path_ && !was_in_kernel) {
      const NativePath& near = next != nullptr && (sample.time_ns / 1000) % 2 == 0 ? *next : *last_path_;
      sample.stack = near.stack;
      sample.state = near.state.value_or(HostState::running);
    } else if (last_path_ && next != nullptr) {
      sample.stack = common_callers(*last_path_, *next);
      if (next->state && next->state == last_path_->state) sample.state = *next->state;
    }
    samples.push_back(sample);
  }
  unseen_.clear();
  cpu_ns_seen_ = cpu_ns_;
}

}  // namespace cuprofile::host
