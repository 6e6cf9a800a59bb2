// `hoststacks`: the collectors of its four tables. shim/host has the parts.

#include "common/tables/host_stacks.hpp"

#include <cerrno>
#include <memory>
#include <stdexcept>
#include <utility>

#include "common/support/file.hpp"
#include "common/support/text.hpp"
#include "common/tables/host_samples.hpp"
#include "common/tables/host_sites.hpp"
#include "common/tables/host_sums.hpp"
#include "shim/collectors/collectors.hpp"
#include "shim/host/sampler.hpp"
#include "shim/host/stack_sums.hpp"
#include "shim/output/side_file.hpp"

namespace cuprofile::host {
namespace {

/// The sums are rewritten this often while the GPU gets no work, for the sake of a job that hangs.
constexpr Duration sums_rest_in_a_stall = 2s;
constexpr Duration sums_rest = 30s;

std::optional<Python> python_if_readable(const Memory& memory, MissingParts& missing) {
  try {
    return find_python(memory);
  } catch (const std::runtime_error& error) {
    missing.add("Python's frames", error.what());
    return std::nullopt;
  }
}

/// Writes the samples, and owns what the other three collectors write.
class HostSamples : public Collector {
 public:
  static inline HostSamples* instance = nullptr;

  explicit HostSamples(const Run& run)
      : missing_(run.messages),
        python_(python_if_readable(memory_, missing_)),
        watcher_(memory_, python_, run.windows, !run.settings.config.enable_on_start),
        sampler_(memory_, python_, run.windows, watcher_, tree_, missing_),
        sites_(tree_),
        sums_(100 / run.settings.config.trace_sample_percent.value_or(100)) {
    instance = this;
    if (!memory_.get(reinterpret_cast<Address>(this)))
      missing_.add("all frames", concat("process_vm_readv is refused (", error_text(errno), ")"));
  }

  const SideTable* table() const override { return &host_samples_table; }
  CallObserver* observer() override { return &watcher_; }
  CallbackTap* tap() override { return &watcher_; }
  void context_created(const Context& /*context*/) override { sampler_.start(); }
  void pause(bool is_paused) override { watcher_.pause(is_paused); }
  void process_ending() override { sampler_.finish(); }

  void add(const Activity& activity) override {
    const Record& record = activity.work.record;
    const unsigned gpu = activity.context.device.index;
    has_new_work_ = true;
    sums_.add_work(gpu, record.start_ns, record.end_ns);
    if (!activity.work.has_call()) return;
    const Call& call = activity.work.call;
    sites_.add(
        {record.method, call.correlation, gpu, record.start_ns, record.end_ns, activity.slowed, call.end});
  }

  void poll(const Pass& pass, SideFile* file) override {
    const Sampler::Output output = sampler_.take();
    std::vector<SampleRun> runs;
    for (const Sample& sample : output.samples) runs_.add(sample, runs);
    runs_.flush(unix_ns(), pass.is_last, runs);
    for (const SampleRun& run : runs) {
      file->append(run.line());
      sums_.add(run);
    }
    file->count_lost(output.lost_samples);
    sums_.settle(pass.is_last);
    for (const SeenCall& call : output.calls) sites_.add(call);
    lost_calls_ += output.lost_calls;
    calls_complete_before_ = output.calls_complete_before;
    if (std::exchange(has_new_work_, false)) last_work_ = pass.began;
    note_cut(*file);
  }

  void annotate(Notes& notes) const override {
    notes.tables[&host_samples_table].missing = missing_.all();
    is_cut_ = is_cut_ || notes.lost[Lost::size_limit] > 0;
  }

  void write_sites(const Pass& pass, SideFile& file) {
    for (const Site& site : sites_.take(calls_complete_before_, pass.began, pass.is_last)) {
      file.append(site.line());
      sums_.add(site);
    }
    file.count_lost(std::exchange(lost_calls_, 0));
    note_cut(file);
  }

  void write_stacks(const Pass& /*pass*/, SideFile& file) {
    for (std::string& line : tree_.take_lines()) file.append(std::move(line));
    if (tree_.has_overflowed())
      missing_.add("the inner frames of new stacks",
                   "the process has had more different stacks than are kept");
  }

  void write_sums(const Pass& pass, SideFile& file) {
    // In production, rows also stay away between windows. A stall of hours needs no more than the usual rest.
    const Duration stalled = pass.began - last_work_;
    const Duration rest =
        stalled < sums_rest_in_a_stall ? sums_rest : std::clamp(stalled / 4, sums_rest_in_a_stall, sums_rest);
    if (!is_cut_ || (sums_written_ && !pass.is_last && pass.began - *sums_written_ < rest)) return;
    file.replace(concat(host_sums_table.columns, "\n", sums_.lines()));
    sums_written_ = pass.began;
  }

 private:
  void note_cut(const SideFile& file) {
    TableNote note;
    file.describe(note);
    is_cut_ = is_cut_ || note.is_cut;
  }

  OwnMemory memory_;
  MissingParts missing_;
  std::optional<Python> python_;
  StackTree tree_;
  CallWatcher watcher_;
  Sampler sampler_;
  SampleRuns runs_;
  CallSites sites_;
  StackSums sums_;
  Time calls_complete_before_;
  std::uint64_t lost_calls_ = 0;
  bool has_new_work_ = false;
  Time last_work_;
  mutable bool is_cut_ = false;  ///< Only the notes tell of the log's own cut.
  std::optional<Time> sums_written_;
};

/// Collectors are made and polled in the order of their tables' names. So the samples come first, and the
/// stacks after all that refers to them.
template <const SideTable& Table, void (HostSamples::*Write)(const Collector::Pass&, SideFile&)>
class FurtherHostTable : public Collector {
 public:
  static std::unique_ptr<Collector> make(const CollectorParts& /*parts*/) {
    return std::make_unique<FurtherHostTable>();
  }

  const SideTable* table() const override { return &Table; }
  void poll(const Pass& pass, SideFile* file) override { (HostSamples::instance->*Write)(pass, *file); }
};

const CollectorMaker host_samples_maker(&host_samples_table,
                                        [](const CollectorParts& parts) -> std::unique_ptr<Collector> {
                                          return std::make_unique<HostSamples>(parts.run);
                                        });
const CollectorMaker host_sites_maker(&host_sites_table,
                                      FurtherHostTable<host_sites_table, &HostSamples::write_sites>::make);
const CollectorMaker host_stacks_maker(&host_stacks_table,
                                       FurtherHostTable<host_stacks_table, &HostSamples::write_stacks>::make);
const CollectorMaker host_sums_maker(&host_sums_table,
                                     FurtherHostTable<host_sums_table, &HostSamples::write_sums>::make);

}  // namespace
}  // namespace cuprofile::host
