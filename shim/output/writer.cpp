#include "shim/output/writer.hpp"

#include "common/support/text.hpp"
#include "shim/output/ownership.hpp"

namespace cuprofile {
namespace {

/// Longer than a finished launch's record takes to arrive.
constexpr Duration unfinished_after = 700ms;
constexpr Duration silent_after = 2s;

}  // namespace

Writer::Writer(const Run& run, Contexts& contexts, CallQueue& calls, RecordQueue& records)
    : run_(run),
      call_queue_(calls),
      record_queue_(records),
      joiner_(!run.settings.config.enable_on_start),
      book_(run, contexts),
      last_record_ns_(run.facts.started_ns) {
  if (run.settings.config.api_trace) api_file_.emplace(api_calls_table);
  if (run.settings.config.nvtx) nvtx_file_.emplace(nvtx_ranges_table);
}

void Writer::pass(const Status& status) {
  const Time now = Clock::now();
  take_in(now, false);
  if (!unfinished_is_final_) look_for_unfinished(now, unfinished_after);
  look_for_silence(status, now, false);
  bring_to_disk(status, now, false);
  book_.close_surplus(now);
}

void Writer::name_unfinished_for_good() {
  look_for_unfinished(Clock::now(), {});
  unfinished_is_final_ = true;
}

void Writer::finish(const Status& status) {
  const Time now = Clock::now();
  take_in(now, true);
  look_for_silence(status, now, true);
  write_off_owed(status.cut_off || silence_);

  // A loss that has had its message already is not said again, unless no notes can hold its count.
  Tally<Lost> lost;
  for (const auto& log : book_.logs()) lost += log->lost();
  lost[Lost::write_failed] = lost[Lost::size_limit] = 0;
  if (!status.cut_off && !silence_ && lost.total() > 0) {
    run_.messages.say(concat("the log lacks rows; records lost: ", describe_losses(lost)));
  }
  bring_to_disk(status, now, true);
  const Tally<Lost> untold = book_.untold_losses();
  if (untold.total() > lost.total()) {
    run_.messages.say(
        concat("the log lacks rows, and has no notes to say so; records lost: ", describe_losses(untold)));
  }
}

// Records first: a record's call has nearly always returned before it, and is then in the lanes.
void Writer::take_in(Time now, bool last) {
  record_queue_.take(batch_);
  const Time complete_before = call_queue_.drain(calls_);
  book_.open_due(last);
  if (!batch_.records.empty()) last_record_ns_ = unix_ns();
  joiner_.step({calls_, batch_.records, complete_before, now, call_queue_.had_several_threads(), last},
               [this](std::span<const Work> works) {
                 for (const Work& work : works) {
                   ContextLog* log = book_.log_for(work.record);
                   if (log == nullptr) continue;
                   // Its call was counted as owed when it found its lane full, or will be when it returns.
                   if (!work.has_call() && !work.record.in_graph)
                     --log->context().owed.of(work.record.is_kernel());
                   log->write(work);
                 }
               });
  if (last) joiner_.calls().release_ranges();
  count_dropped(batch_.dropped_by_cupti);
  write_host_files();
}

void Writer::write_host_files() {
  dropped_api_records_ += batch_.dropped_api_records;
  if (api_file_) {
    CallTable& calls = joiner_.calls();
    for (const ApiRecord& call : batch_.api_records) {
      if (!calls.was_muted(calls.id_of(call.correlation))) api_file_->append(format_line(call));
    }
  }
  if (nvtx_file_) {
    for (const RangeTotals& range : NvtxRanges::instance().take_finished())
      nvtx_file_->append(format_line(range));
  }
  if (book_.logs().empty()) return;
  ContextLog& first = *book_.logs().front();
  for (std::optional<HostFile>* file : {&api_file_, &nvtx_file_}) {
    if (!*file) continue;
    if (!(*file)->is_open()) (*file)->open_beside(first.path(), run_);
    (*file)->flush();
  }
  if (api_file_) first.notes().lost_lines[&api_calls_table] = dropped_api_records_ + api_file_->lost();
  if (nvtx_file_)
    first.notes().lost_lines[&nvtx_ranges_table] = NvtxRanges::instance().dropped() + nvtx_file_->lost();
}

// CUPTI does not say whose records it dropped. They are put down to the context that is owed the most.
void Writer::count_dropped(std::uint64_t count) {
  dropped_by_cupti_ += count;
  const auto& logs = book_.logs();
  if (dropped_by_cupti_ == 0 || logs.empty()) return;
  const auto owed_less = [](const auto& a, const auto& b) {
    return a->context().owed.kernels < b->context().owed.kernels;
  };
  ContextLog& log = **std::max_element(logs.begin(), logs.end(), owed_less);
  log.count_lost(Lost::dropped_by_cupti, dropped_by_cupti_);
  log.context().owed.kernels -= static_cast<std::int64_t>(std::exchange(dropped_by_cupti_, 0));
}

void Writer::look_for_unfinished(Time now, Duration after) {
  const std::vector<Call> in_progress = call_queue_.launches_in_progress();
  for (const auto& log : book_.logs()) {
    const Context& context = log->context();
    const Call* call = joiner_.calls().oldest_unanswered(context);
    for (const Call& launch : in_progress) {
      if (launch.context == &context && (call == nullptr || launch.start < call->start)) call = &launch;
    }
    std::optional<UnfinishedLaunch>& unfinished = log->notes().unfinished;
    // After a static destructor's late work, a launch that was named at exit has been written off.
    if (unfinished_is_final_ && unfinished) continue;
    unfinished.reset();
    if (call == nullptr) continue;
    // In a deep queue the oldest launch is old, but a new one each time.
    Suspect& suspect = suspects_[&context];
    if (suspect.call_start != call->start) suspect = {call->start, now};
    if (now - suspect.since < after) continue;
    unfinished = {call->kernel != nullptr ? call->kernel->method : "graph",
                  whole_seconds(std::max(now, call->start) - call->start)};
  }
}

// Launches without records, while CUPTI holds none back: it has stopped recording, or records for another.
void Writer::look_for_silence(const Status& status, Time now, bool last) {
  const auto& logs = book_.logs();
  const bool is_owed =
      std::any_of(logs.begin(), logs.end(), [](const auto& log) { return log->context().owed.kernels > 0; });
  if (!is_owed || status.cut_off || (!last && (status.cupti_holds_records || !batch_.records.empty()))) {
    silent_since_.reset();
    silence_.reset();
    return;
  }
  if (!silent_since_) silent_since_ = now;
  if (silence_ || (!last && now - *silent_since_ < silent_after)) return;
  silence_ = concat("CUPTI has given no record since ", format_time(last_record_ns_));
  run_.messages.say(
      "the log is cut off: CUPTI gives no more records; has another profiler in this process taken it over?");
}

void Writer::write_off_owed(bool after_trouble) {
  for (const auto& log : book_.logs()) {
    Owed& owed = log->context().owed;
    const std::int64_t kernels = owed.kernels.exchange(0);
    const std::int64_t others = owed.others.exchange(0);
    const std::int64_t missing = kernels + (after_trouble ? others : 0);
    if (missing > 0) log->count_lost(Lost::no_record, static_cast<std::uint64_t>(missing));
  }
}

void Writer::report_budget(const Status& status, Time now, bool last) {
  const std::optional<double> percent = run_.settings.config.counter_budget_percent;
  if (!percent) return;
  const BudgetUse use{*percent,
                      100 * std::chrono::duration<double>(status.counting_time) / (now - run_.start)};
  for (const auto& log : book_.logs()) log->notes().budget = use;
  // The last launch that seemed to fit may cost a little more than the one before it.
  constexpr double tolerance = 1.01;
  if (!last || use.used_percent <= use.percent * tolerance || std::exchange(overrun_said_, true)) return;
  run_.messages.say(concat("counting took ", format_percent(use.used_percent),
                           " % of the run, an overrun of counterbudget ", format_percent(use.percent),
                           ": each kernel's first launch is counted whatever it costs; "
                           "'counterkernels REGEX' counts fewer kernels"),
                    run_.settings.speaks_for_counting());
}

void Writer::bring_to_disk(const Status& status, Time now, bool last) {
  report_budget(status, now, last);
  for (const auto& log : book_.logs()) log->flush(last);
  rows_written_ = book_.rows();
  for (const auto& log : book_.logs()) {
    log->notes().cut_off = status.cut_off ? status.cut_off : silence_;
    log->update_notes(now, last);
  }
}

}  // namespace cuprofile
