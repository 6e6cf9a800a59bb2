#include "shim/output/context_log.hpp"

#include <algorithm>

#include "common/support/text.hpp"
#include "shim/counting/evaluate.hpp"
#include "shim/output/own_files.hpp"

namespace cuprofile {
namespace {

std::vector<CounterNote> describe_counters(const CounterPlan& plan) {
  std::vector<CounterNote> notes;
  for (const PlannedCounter& counter : plan.counters) {
    const CounterInfo info = find_counter(counter.name).value_or(CounterInfo{});
    notes.push_back({counter.name, std::string(info.source()), info.recipe()});
  }
  for (const Rejection& rejection : plan.rejections) {
    notes.push_back({.name = rejection.entry.text, .missing = rejection.reason});
  }
  return notes;
}

std::uint64_t lines_below_header(std::string_view table) {
  return static_cast<std::uint64_t>(std::max<std::ptrdiff_t>(std::ranges::count(table, '\n') - 1, 0));
}

void start_row(Row& row, const Work& work, Time run_start) {
  row.method = work.record.method;
  row.start_ns = work.record.start_ns;
  row.end_ns = work.record.end_ns;
  row.stream = work.record.stream;
  row.timestamp_ns.reset();
  row.cputime_ns.reset();
  row.kernel.reset();
  row.transfer.reset();
  row.counters = {};
  if (!work.has_call()) return;
  row.timestamp_ns = to_ns(work.call.start - run_start);
  row.cputime_ns = work.is_first_row ? to_ns(work.call.end - work.call.start) : 0;
}

}  // namespace

ContextLog::ContextLog(const Run& run, Context& context, CounterPlan plan, std::shared_ptr<LineSink> sink,
                       std::string path)
    : run_(run),
      context_(context),
      plan_(std::move(plan)),
      sink_(std::move(sink)),
      path_(std::move(path)),
      formatter_(run.settings.layout(plan_.names())),
      values_(plan_.counters.size()) {
  LogHeader header{{},
                   context.device.index,
                   context.device.name,
                   context.number,
                   run.settings.config.trace_sample_percent};
  for (const Rejection& rejection : all_rejections(run.settings.config, plan_)) {
    header.warnings.push_back(rejection.warning());
  }
  header_ = format_header(header, formatter_.layout());
  sink_->append(header_, "");
  sink_->flush(false);

  notes_.process = &run.facts;
  notes_.context = context.number;
  notes_.device = context.device.index;
  notes_.device_name = context.device.name;
  notes_.device_uuid = context.device.uuid;
  notes_.counters = describe_counters(plan_);
  notes_.slowing_columns = plan_.slowing_names();
  // A rank that does not count uses none of it.
  if (const std::optional<double> percent = run.settings.config.counter_budget_percent)
    notes_.budget = {*percent, 0};
  if (path_.empty()) return;
  for (const SideTable* table : side_tables) {
    if (table->scope == SideTable::Scope::log && run.settings.config.wants(*table)) notes_.tables[table];
  }
  notes_file_.emplace(run.facts.owner, run.messages);
  sums_.emplace(plan_.names());
}

const Measurement* ContextLog::measurement_of(const Work& work, Uncounted& reason) const {
  const Call* call = work.has_call() ? &work.call : nullptr;
  reason = work.record.in_graph ? Uncounted::graph : call != nullptr ? call->uncounted : Uncounted::error;
  // A launch into another context's stream was not in the context that counted.
  if (call == nullptr || !call->counts || call->context->id != work.record.context_id) return nullptr;
  if (call->counts->state == Counts::State::disturbed) reason = Uncounted::not_alone;
  // A log that a copy from another context opened has its columns from before the GPU was asked.
  if (!plan_is_contexts_) plan_is_contexts_ = context_.plan.names() == plan_.names();
  return call->counts->state == Counts::State::ready && *plan_is_contexts_ ? &call->counts->measurement
                                                                           : nullptr;
}

bool ContextLog::was_slowed(const Work& work) const {
  if (!work.record.serialized || !plan_.measures()) return false;
  // Hardware counters add some 3 µs: less, to so long a kernel, than tracing does.
  constexpr std::uint64_t long_kernel_ns = 1'000'000;
  const bool has_counts = work.call.counts && work.call.counts->state == Counts::State::ready;
  return has_counts || plan_.instruments() || work.record.end_ns - work.record.start_ns < long_kernel_ns;
}

void ContextLog::write(const Work& work) {
  const Record& record = work.record;
  if (!record.has_times()) return count_lost(record.given_up ? Lost::no_record : Lost::no_times, 1);
  Row& row = row_;
  start_row(row, work, run_.start);

  const Measurement* measurement = nullptr;
  Uncounted reason = Uncounted::error;
  if (const auto* shape = std::get_if<KernelShape>(&record.work)) {
    row.kernel = *shape;
    if (!values_.empty()) {
      measurement = measurement_of(work, reason);
      bool shows_slowing = false;
      for (std::size_t c = 0; c < values_.size(); ++c) {
        values_[c] = measurement != nullptr ? measurement->values[c] : CounterValue{};
        shows_slowing = shows_slowing || (plan_.counters[c].slows() && values_[c] != CounterValue{});
      }
      // With empty cells its time would pass for the kernel's own.
      if (was_slowed(work) && !shows_slowing) return count_lost(Lost::counting_failed, 1);
      fill_launch_counters(plan_, *shape, values_);
      row.counters = values_;
    }
  } else {
    row.transfer = std::get<Transfer>(record.work);
  }
  notes_.device_launches = notes_.device_launches || record.launches_kernels;
  for (const std::unique_ptr<Collector>& collector : run_.collectors)
    collector->add({work, row, context_, plan_, measurement, was_slowed(work)});
  latest_end_ns_ = std::max(latest_end_ns_, row.end_ns);
  if (sums_) sums_->add(row, was_slowed(work), work.call.is_sampled);
  if (append(row) || sums_) account_for(work, row, measurement, reason);
}

bool ContextLog::append(const Row& row) {
  if (sums_ && run_.settings.config.max_log_size == 0U) {  // It was asked for, and so gets no message.
    count_lost(Lost::size_limit, 1);
    return false;
  }
  // A sink that is cut off only counts its lines, so they need no formatting.
  return sink_->append(header_, sink_->cut_off() ? "\n" : formatter_.format(row), row.start_ns);
}

void ContextLog::account_for(const Work& work, const Row& row, const Measurement* measurement,
                             Uncounted reason) {
  if (!work.has_call()) ++notes_.absent[Absent::no_call];
  if (!row.kernel) return;
  if (!row.kernel->occupancy_permille) ++notes_.absent[Absent::no_occupancy];
  if (measurement != nullptr) {
    ++notes_.counted;
    notes_.absent[Absent::no_value] +=
        static_cast<std::uint64_t>(std::count(values_.begin(), values_.end(), CounterValue{})) -
        measurement->missed_bulk_copies;
    notes_.absent[Absent::bulk_copy] += measurement->missed_bulk_copies;
  } else if (plan_.measures()) {
    ++notes_.uncounted[reason];
  }
}

void ContextLog::flush(bool last) {
  sink_->flush(last);
  if (sink_->cut_off() && !sums_) context().takes_rows = false;
  // A short run is spared the work.
  constexpr std::uint64_t rows_of_a_short_run = 1000;
  if (sums_ && !last && sink_->rows() > rows_of_a_short_run)
    room_for_sums_.keep(concat(path_, sums_table.suffix), sums_->expected_bytes());
}

Tally<Lost> ContextLog::lost() const {
  Tally<Lost> lost = lost_;
  for (const Context* context : contexts_)
    lost[Lost::queue_full] += context->records_not_queued.kernels + context->records_not_queued.others;
  if (notes_file_) lost += sink_->lost();
  return lost;
}

void ContextLog::update_notes(Time now, bool last) {
  if (!notes_file_) return;
  notes_.ended_in_order = last;
  notes_.rows = sink_->rows();
  notes_.bytes = sink_->bytes();
  notes_.lost = lost();
  note_cut();
  if (notes_.messages.size() != run_.messages.count()) notes_.messages = run_.messages.all();
  if (!notes_file_->is_due(notes_, now) || !notes_file_->follow(*sink_, path_)) return;
  for (const std::unique_ptr<Collector>& collector : run_.collectors) collector->annotate(notes_);
  notes_.saves = run_.saves.all();
  write_sums();
  write_side_tables();
  // Where the log itself cannot be written, that has been said, and the cause is the same.
  notes_file_->write(notes_, now, !sink_->has_failed());
}

void ContextLog::note_cut() {
  records_have_stopped_ = notes_.cut_off_ns.has_value();
  std::optional<std::uint64_t>& until_ns = notes_.complete_until_ns;
  until_ns = run_.settings.config.max_log_size == 0U ? run_.facts.started_ns : sink_->first_lost_ns();
  // When records stop coming, those that were on their way are lost too.
  if (notes_.cut_off_ns && !until_ns)
    until_ns = std::min(*notes_.cut_off_ns, std::max(latest_end_ns_, run_.facts.started_ns));
  if (!sink_->cut_off()) return;
  notes_.cut_off = sink_->cut_off();
  notes_.cut_off_ns = sink_->cut_off_ns();
}

void ContextLog::write_sums() {
  if (notes_.lost[Lost::size_limit] + notes_.lost[Lost::write_failed] == 0) return;
  const std::string path = concat(path_, sums_table.suffix);
  const std::string text = sums_->table();
  // The room is taken back at once, or the log's next rows would fill it.
  room_for_sums_.release();
  try {
    replace_beside(path_, sums_table.suffix, text);
    TableNote& note = notes_.tables[&sums_table] = {.lines = lines_below_header(text)};
    if (!notes_.ended_in_order || records_have_stopped_) note.cut_at(latest_end_ns_);
  } catch (const FileError& error) {
    run_.messages.say(error.what(), !sink_->has_failed());
  }
  if (!notes_.ended_in_order) room_for_sums_.keep(path, text.size());
}

void ContextLog::write_side_tables() {
  for (const std::unique_ptr<Collector>& collector : run_.collectors) {
    try {
      const std::optional<std::string> text = collector->contents(context_, plan_);
      const std::uint64_t lines = text ? lines_below_header(*text) : 0;
      if (lines == 0) continue;
      TableNote& note = notes_.tables[collector->table()];
      note.lost = lines - std::min(lines, note.lines.value_or(0));  // Unless it can be written.
      replace_beside(path_, collector->table()->suffix, *text);
      note.lines = lines;
      note.lost = 0;
    } catch (const FileError& error) {
      run_.messages.say(error.what(), !sink_->has_failed());
    }
  }
}

}  // namespace cuprofile
