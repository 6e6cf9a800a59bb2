// Every call that the shim makes to CUPTI, the driver and the file system fails in turn.
#include <algorithm>
#include <atomic>
#include <set>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

/// Two contexts, counted and sampled launches, a graph and copies.
constexpr const char* whole_job =
    "print begin; copy HtoD; launch strided lineinfo n=3; sync; capture stream=s { launch node stream=s n=2 "
    "};"
    "replay; launch strided; memset; launch strided; reset; launch strided n=2; copy DtoH; print end; exit 5";
constexpr long work_by_context[] = {9, 3};

struct Scenario {
  const char* name;
  const char* options;
  bool replaces_killed_log = false;
  const char* cupti = "cupti13";
};

constexpr Scenario scenarios[] = {
    {"timings", "apitrace", true},
    {"counters", "gld_incoherent;constant_serialize;countersample 2;sourcelines"},
    {"counters with CUPTI 12", "gld_incoherent;constant_serialize;countersample 2", false, "cupti12_8"},
    {"PM sampling", "gpumetrics"},
    {"NVML's sampler", "gpumetrics;active_cycles;counterkernels none"},
    {"PC sampling", "stalls"},
};

class Trial {
 public:
  Trial(const Scenario& scenario, const std::string& rule) : job(scenario.options) {
    job.use_fakes("driver", scenario.cupti);
    job.set("CUDA_PROFILE_LOG", "logs/app.csv").set("CUDA_PROFILE_CONFIG", traces_ / "config");
    write_file(traces_ / "config", "regperthread\n");
    if (scenario.replaces_killed_log) {
      std::filesystem::create_directory(job.path("logs"));
      write_file(job.path("logs/app.csv"), killed().text);
      write_file(job.path("logs/app.csv.yaml"), killed().notes);
    }
    job.fail(rule).set("FAKE_TRACE", traces_ / "calls");
  }

  /// How often each function was called.
  std::map<std::string, int> calls() const {
    std::map<std::string, int> counts;
    for (const std::string& line : lines_of(read_file(traces_ / "calls"))) ++counts[line];
    return counts;
  }

  bool had_a_failure() const { return has(read_file(traces_ / "calls"), " failed"); }

  Job job;

 private:
  struct Files {
    std::string text, notes;
  };

  static const Files& killed() {
    static const Files files = [] {
      const Job job;
      const auto process = job.start("launch killed; await never");
      job.await_rows(1);
      return Files{job.log().text, read_file(job.path("app.csv.yaml"))};
    }();
    return files;
  }

  TempDir traces_;
};

/// Each call alone, and all from the first or the second on. A function that is called for every record or
/// callback id has its first calls tried, its last, and some between. Dropped records are no failed call.
Strings rules_for(const Scenario& scenario) {
  Trial bare(scenario, "");
  bare.job.unset("CUDA_INJECTION64_PATH").attempt(whole_job);
  const std::map<std::string, int> applications_calls = bare.calls();
  const Trial clean(scenario, "");
  clean.job.attempt(whole_job);
  Strings rules;
  for (const auto& [function, count] : clean.calls()) {
    if (applications_calls.contains(function) || function == "record") continue;
    const int stride = count <= 24 ? 1 : count / 8;
    for (int call = 1; call <= count; ++call) {
      if (call <= 4 || call == count || call % stride == 0)
        rules.push_back(function + "#" + std::to_string(call));
    }
    if (count > 1) rules.insert(rules.end(), {function + "#1+", function + "#2+"});
  }
  return rules;
}

void check_values(const Log& log) {
  CHECK(log.ends_in_whole_line());
  for (auto row : log.rows) {
    INFO(log.text);
    const bool is_slowed = !row["gld_incoherent"].empty();
    const std::string with_counts = row["constant_serialize"].empty() ? "5.000" : "7.500";
    const std::string instrumented = row["constant_serialize"].empty() ? "50.000" : "52.500";
    CHECK(row["gputime"] == (row["method"].starts_with("mem") ? "2.000"
                             : is_slowed                      ? instrumented
                                                              : with_counts));
    if (is_slowed) CHECK(row["gld_incoherent"] == "229376");
    CHECK((row["constant_serialize"].empty() || row["constant_serialize"] == "0"));
    CHECK((row["occupancy"].empty() || row["occupancy"] == "1.000"));
  }
}

/// The sum of `reason: count, ...` after these words on stderr.
long lost_on_stderr(const std::string& messages, const std::string& words) {
  long lost = 0;
  for (const std::string& line : lines_of(messages)) {
    for (std::size_t at = line.find(words); (at = line.find(": ", at)) != std::string::npos; ++at) {
      lost += std::strtol(line.c_str() + at + 2, nullptr, 10);
    }
  }
  return lost;
}

struct Accounts {
  long rows = 0;
  long lost = 0;
  long graph_rows = 0;
  long no_record = 0;
  std::set<std::string> contexts;  ///< Their header lines.
  bool kept_killed_log = false;
};

Accounts read_accounts(const Job& job, const std::string& messages) {
  Accounts accounts;
  for (const std::string& name : job.logs()) {
    const Log log = job.log(name);
    if (log.methods() == Strings{"killed"}) {
      accounts.kept_killed_log = true;
      continue;
    }
    check_values(log);
    accounts.contexts.insert(log.header.at(2));
    accounts.rows += log.size();
    accounts.graph_rows += log.where("method", "node").size();
    if (log.notes["ended_in_order"] != "true") continue;
    CHECK(log.notes.number("rows") == log.size());
    accounts.lost += log.notes.total("lost");
    accounts.graph_rows += log.notes.number("lost.no_times");
    accounts.no_record += log.notes.number("lost.no_record");
  }
  accounts.lost = std::max(accounts.lost + lost_on_stderr(messages, "has no notes"),
                           lost_on_stderr(messages, "lacks rows; "));
  return accounts;
}

/// The work done, less what a message has written off whole.
long work_to_account_for(const Accounts& accounts, const std::string& messages) {
  if (has(messages, "the job runs unprofiled")) return 0;
  long work = 0;
  for (int context = 0; context < 2; ++context) {
    const bool has_log = accounts.contexts.contains("# CUDA_CONTEXT " + std::to_string(context + 1));
    if (has_log || !has(messages, "none of its rows is kept")) work += work_by_context[context];
  }
  // Only its records tell how many nodes a graph has, so a launch that gave none is one loss.
  return work - (accounts.graph_rows == 0 && accounts.no_record > 0 ? 1 : 0);
}

}  // namespace

TEST_CASE("whichever call fails, the application is unchanged, and rows and losses add up to its work") {
  for (const Scenario& scenario : scenarios) {
    const Strings rules = rules_for(scenario);
    CHECK(rules.size() > 100);
    std::atomic<std::size_t> failures{0};
    in_parallel(rules.size(), [&](std::size_t i) {
      const Trial trial(scenario, rules[i]);
      INFO(std::string(scenario.name), ", FAKE_FAIL=", rules[i]);
      const Outcome outcome = trial.job.attempt(whole_job);
      INFO(outcome.err);
      CHECK(outcome.status == 5);
      CHECK(outcome.out == "begin\nend\n");
      const Accounts accounts = read_accounts(trial.job, outcome.err);
      CHECK(accounts.kept_killed_log == scenario.replaces_killed_log);
      CHECK(accounts.rows + accounts.lost == work_to_account_for(accounts, outcome.err));
      if (accounts.lost > 0) CHECK(outcome.err != "");
      failures += trial.had_a_failure() ? 1 : 0;
    });
    MESSAGE(std::string(scenario.name), ": ", failures.load(), " runs with a failed call");
    // How often a function is called can depend on timing.
    CHECK(failures > rules.size() * 3 / 4);
  }
}
