#include "common/runs/identity.hpp"

#include <unistd.h>

#include "common/runs/run_rule.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

bool is_pool_worker(const ProcessInfo& process) {
  if (process.forked_without_exec) return true;
  const std::vector<std::string> command = command_line(process.pid);
  return std::any_of(command.begin(), command.end(), [](const std::string& argument) {
    return argument.starts_with("from multiprocessing.") || argument == "--multiprocessing-fork";
  });
}

/// Goes up from `process` for as long as `belongs(process, parent)` holds.
template <class Belongs>
ProcessInfo climb(ProcessInfo process, Belongs belongs) {
  while (const std::optional<ProcessInfo> parent = inspect_process(process.parent)) {
    if (!belongs(process, *parent)) break;
    process = *parent;
  }
  return process;
}

std::string name_of(const ProcessInfo& process) {
  return concat(local_id_prefix, host_name(), ":", process.pid, ":", process.started);
}

/// The launch that `program` is a rank of, or the program itself.
std::string identify_launch(const Launcher& launcher, const ProcessInfo& program,
                            const Environment& environment) {
  const auto name_of_step = [&](const std::string& step) {
    return concat("job:", launcher.job, ":", step, ":", launcher.restart);
  };
  if (!launcher.step.empty()) return name_of_step(launcher.step);
  if (!launcher.rank) return name_of(program);

  // This launcher names no launch, so its process on this host stands for it, or else the rank's first
  // process.
  const std::string assignment = concat(launcher.rank_variable, "=", environment(launcher.rank_variable));
  const ProcessInfo first = climb(program, [&](const ProcessInfo&, const ProcessInfo& parent) {
    return started_with(parent.pid, assignment);
  });
  const std::string agent_restarts = environment("TORCHELASTIC_RESTART_COUNT");
  const std::optional<ProcessInfo> starter = inspect_process(first.parent);
  if (starter && (!agent_restarts.empty() || starter->name.starts_with("hydra")))
    return concat(name_of(*starter), ":", agent_restarts);

  // Many launches can share a shell's step: one of a single task, or one that Slurm numbers from the top.
  const std::string step = environment("SLURM_STEP_ID");
  const bool is_shell = !parse_number<std::int32_t>(step) || environment("SLURM_STEP_NUM_TASKS") == "1";
  return launcher.name == "Slurm" || (!is_shell && agent_restarts.empty()) ? name_of_step(step)
                                                                           : name_of(first);
}

}  // namespace

Owner identify_owner(const Launcher& launcher, const Environment& environment) {
  const ProcessInfo self = inspect_process(getpid()).value_or(ProcessInfo{.pid = getpid()});
  const ProcessInfo program =
      climb(self, [](const ProcessInfo& process, const ProcessInfo&) { return is_pool_worker(process); });
  const std::string launch = identify_launch(launcher, program, environment);
  // A launch of one task is often a shell or a script, which runs one program after another.
  return {.run_id = launcher.world_size == 1U ? name_of(program) : launch,
          .job = launcher.job,
          .restart = launcher.restart,
          .host = host_name(),
          .pid = self.pid,
          .pid_started = self.started,
          .program_id = name_of(program),
          .job_id = launcher.whole_job.empty() ? launch : "batch:" + launcher.whole_job};
}

}  // namespace cuprofile
