#include "common/settings/launcher.hpp"

#include <unistd.h>

#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

/// Lists of variables are separated by blanks.
struct LauncherKind {
  const char* name;
  const char* rank;
  const char* world_size;  ///< The first that is set.
  const char* step;        ///< All that are set.
};

constexpr const char* slurm_tasks = "SLURM_STEP_NUM_TASKS SLURM_NTASKS SLURM_NPROCS";

constexpr LauncherKind launcher_kinds[] = {
    {"torchrun", "RANK", "WORLD_SIZE", ""},
    // Open MPI 4's job id has 16 random bits; its transport key has 128.
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "PMIX_NAMESPACE OMPI_MCA_ess_base_jobid OMPI_MCA_orte_precondition_transports"},
    {"MVAPICH", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MPIRUN_ID PMI_KVSNAME"},
    {"PMIx", "PMIX_RANK", "PMIX_SIZE PMI_SIZE SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE"},
    {"PMI", "PMI_RANK", "PMI_SIZE", "PMI_JOBID PMI_KVSNAME FLUX_JOB_ID PALS_APID"},
    {"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID"},
    {"PALS", "PALS_RANKID", "PMI_SIZE", "PALS_APID"},
    {"jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "PMIX_NAMESPACE"},
    {"ALPS", "ALPS_APP_PE", "", "ALPS_APP_ID"},
    {"Slurm", "SLURM_PROCID", slurm_tasks, ""},
};

std::vector<std::string> values_of(std::string_view names, const Environment& environment) {
  std::vector<std::string> values;
  for (const std::string_view name : split(names, " ")) {
    if (std::string value = environment(std::string(name)); !value.empty())
      values.push_back(std::move(value));
  }
  return values;
}

std::optional<unsigned> first_number(std::string_view names, const Environment& environment) {
  const std::vector<std::string> values = values_of(names, environment);
  return values.empty() ? std::nullopt : parse_number<unsigned>(trim(values[0]));
}

/// `RANK` is a common word, and Slurm sets `SLURM_PROCID` in batch scripts and interactive shells too.
bool is_believable(const LauncherKind& kind, const Environment& environment) {
  const std::string_view name = kind.name;
  if (name == "torchrun") return values_of("LOCAL_RANK WORLD_SIZE", environment).size() == 2;
  if (name == "Slurm")
    return !environment("SLURM_STEP_ID").empty() && first_number(slurm_tasks, environment) > 1U;
  return true;
}

/// A digest, as Open MPI's key is not for a file that others may read.
std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return concat(hash);
}

std::string step_of(const LauncherKind& kind, const Environment& environment) {
  const std::vector<std::string> parts = values_of(kind.step, environment);
  return parts.empty() ? "" : digest(join(parts, " "));
}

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
  return concat("host:", host_name(), ":", process.pid, ":", process.started);
}

}  // namespace

Launcher detect_launcher(const Environment& environment) {
  Launcher launcher;
  const std::vector<std::string> jobs =
      values_of("SLURM_JOB_ID SLURM_JOBID PBS_JOBID LSB_JOBID FLUX_JOB_ID COBALT_JOBID JOB_ID", environment);
  if (!jobs.empty()) launcher.job = jobs[0];
  launcher.restart = first_number("SLURM_RESTART_COUNT", environment).value_or(0);
  for (const LauncherKind& kind : launcher_kinds) {
    const std::optional<unsigned> rank = first_number(kind.rank, environment);
    if (!rank || !is_believable(kind, environment)) continue;
    launcher.name = kind.name;
    launcher.rank = rank;
    launcher.world_size = first_number(kind.world_size, environment);
    launcher.rank_variable = kind.rank;
    launcher.step = step_of(kind, environment);
    break;
  }
  return launcher;
}

std::string identify_run(const Launcher& launcher, const Environment& environment) {
  const auto run_of_step = [&](const std::string& step) {
    return concat("job:", launcher.job, ":", step, ":", launcher.restart);
  };
  if (!launcher.step.empty()) return run_of_step(launcher.step);

  ProcessInfo root = inspect_process(getpid()).value_or(ProcessInfo{.pid = getpid()});
  root = climb(root, [](const ProcessInfo& process, const ProcessInfo&) { return is_pool_worker(process); });
  if (!launcher.rank) return name_of(root);

  // Slurm numbers its batch and interactive steps from the top, and many launches can share one of those.
  const std::string slurm_step = environment("SLURM_STEP_ID");
  const bool agent_restarts = !environment("TORCHELASTIC_RESTART_COUNT").empty();
  const bool own_step =
      launcher.name == "Slurm" || (parse_number<std::int32_t>(slurm_step) && !agent_restarts);

  // This launcher names no launch, so its process on this host stands for it, or else the rank's first
  // process.
  const std::string assignment = concat(launcher.rank_variable, "=", environment(launcher.rank_variable));
  root = climb(root, [&](const ProcessInfo&, const ProcessInfo& parent) {
    return started_with(parent.pid, assignment);
  });
  const std::optional<ProcessInfo> starter = inspect_process(root.parent);
  if (starter && (agent_restarts || starter->name.starts_with("hydra"))) {
    return concat(name_of(*starter), ":", environment("TORCHELASTIC_RESTART_COUNT"));
  }
  return own_step ? run_of_step(slurm_step) : name_of(root);
}

}  // namespace cuprofile
