#include "shim/session/pipeline.hpp"

#include <thread>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

/// A flush holds up launches for some 200 µs.
constexpr Duration collecting_period = 100ms;
/// The collector wakes the writer; this is for when the collector is stuck.
constexpr Duration writing_period = 250ms;

constexpr Duration patience_at_exit = 5s;
constexpr Duration patience_after_fault = 300ms;
constexpr Duration patience_for_last_flush = 1s;
constexpr Duration patience_for_last_write = 3s;

}  // namespace

Pipeline::Pipeline(const Run& run, Contexts& contexts, RecordQueue& records, Tracer& tracer,
                   FairMutex& flushes, LaunchSerializer* gate)
    : run_(run),
      records_(records),
      tracer_(tracer),
      gate_(gate),
      collector_(tracer, flushes, gate, run.messages),
      writer_(run, contexts, calls_, records) {}

void Pipeline::start() {
  const auto on_error = [this](const char* what) {
    try {
      run_.messages.say(concat("rows may be missing: ", what));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no memory even for that.
    }
  };
  writing_.start(
      "cuprofile-write", writing_period,
      [this] {
        if (gate_ != nullptr) {
          gate_->watch(Clock::now());
          collector_.watch(Clock::now());
        }
        writer_.pass(status());
      },
      on_error);
  collecting_.start(
      "cuprofile-cupti", collecting_period,
      [this] {
        collect(false);
        writing_.wake();
      },
      on_error);
}

void Pipeline::collect(bool escorted) {
  Tracer::adopt_this_thread();
  records_.ignore_calls_of_this_thread();
  if (gate_ != nullptr) gate_->poll();
  collector_.collect(escorted);
}

Writer::Status Pipeline::status() const {
  if (!cut_off_ && collector_.was_shut_out()) {
    cut_off_ = concat("another profiler shut CUPTI down at ", format_time(unix_ns()));
  }
  if (!cut_off_ && gate_ != nullptr && gate_->tracing_is_lost()) {
    cut_off_ = concat("CUPTI could not go back from counting to timing at ", format_time(unix_ns()));
  }
  return {tracer_.bytes_held_back() > 0, cut_off_, gate_ != nullptr ? gate_->time_spent() : Duration{}};
}

bool Pipeline::catch_up(Time deadline) {
  return collecting_.run([this] { collect(true); }, deadline) &&
         writing_.run([this] { writer_.pass(status()); }, deadline);
}

void Pipeline::collect_now(Time deadline) {
  if (tracer_.bytes_held_back() > 0) collecting_.run([this] { collect(true); }, deadline);
}

void Pipeline::finish() {
  collecting_.end_routine();
  writing_.end_routine();
  if (!exit_deadline_)
    exit_deadline_ = Clock::now() + (has_faulted_ ? patience_after_fault : patience_at_exit);
  const std::uint64_t mark = tracer_.mark();
  const auto close_and_collect = [this] {
    Tracer::adopt_this_thread();
    gate_is_closed_ = gate_ == nullptr || gate_->close();
    collect(true);
  };
  for (Duration pause = 200us; collecting_.run(close_and_collect, *exit_deadline_);
       pause = std::min<Duration>(2 * pause, 20ms)) {
    const bool all_in = gate_is_closed_ && tracer_.delivered_up_to() >= mark;
    if (all_in || collector_.was_shut_out() || Clock::now() >= *exit_deadline_) break;
    writing_.run([this] { writer_.pass(status()); }, Clock::now() + pause);
    std::this_thread::sleep_for(pause);
  }

  const Time write_deadline = Clock::now() + patience_for_last_write;
  writing_.run(
      [this] {
        writer_.pass(status());
        writer_.name_unfinished_for_good();
      },
      write_deadline);
  collecting_.run([this] { collector_.collect_by_force(); }, Clock::now() + patience_for_last_flush);
  // A writer that is only behind is waited for as long as it gets on.
  Time deadline = std::max(write_deadline, Clock::now() + patience_for_last_flush);
  std::uint64_t rows = writer_.rows_written();
  for (bool done = writing_.run([this] { writer_.finish(status()); }, deadline); !done;) {
    if (writer_.rows_written() == rows) {
      run_.messages.say(concat("the log cannot be finished, as its file system does not answer; up to ",
                               records_.received() - rows, " rows are lost"));
      return;
    }
    rows = writer_.rows_written();
    done = writing_.run([] {}, Clock::now() + patience_for_last_flush);
  }
}

}  // namespace cuprofile
