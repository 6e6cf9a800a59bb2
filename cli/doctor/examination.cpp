#include "cli/doctor/examination.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "cli/doctor/trial.hpp"
#include "cli/env/exports.hpp"
#include "cli/env/log_access.hpp"
#include "cli/installation.hpp"
#include "common/nvidia/guarded_open.hpp"
#include "common/settings/settings.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::doctor {
namespace {

template <class Facts, class Work>
void examine_in_child(std::chrono::seconds limit, Examined<Facts>& examined, const Work& work) {
  examined.ending = run_in_child(limit, examined.facts, work);
}

Shim examine_shim(std::chrono::seconds limit) {
  Shim shim;
  shim.injected = process_environment(injection_variable);
  shim.path = is_a_shim(shim.injected) ? shim.injected : shim_path().string();
  const std::string preloaded = process_environment("LD_PRELOAD");
  for (const std::string_view library : split(preloaded, ": ")) shim.preloaded |= is_a_shim(library);

  const Ending ending = run_in_child(limit, shim.load_error, [&](auto& error) {
    void* handle = dlopen(shim.path.c_str(), RTLD_NOW);
    if (handle == nullptr || dlsym(handle, "InitializeInjection") == nullptr) error = dlerror();
  });
  if (!ending.in_order()) shim.load_error = concat(shim.path, " ", describe(ending, limit));
  return shim;
}

void examine_log_place(LogPlace& place) {
  const std::string path = load_settings(process_environment).log_name.path(0, true).text();
  place.path = path;
  place.fault = why_unwritable(path).value_or("");
}

/// With a profiler in the driver, its faults would pass for the driver's, and the user's log would be
/// replaced.
void examine_bare_driver(Driver& driver) {
  unsetenv(injection_variable);
  examine_driver(driver);
}

void examine_cupti(int driver_version, Cupti& cupti) try {
  const FoundCupti found = open_cupti_guarded(process_environment, driver_version);
  cupti.library = found.path;
  cupti.version = found.version;
} catch (const GpuError& error) {
  cupti.error = error.what();
}

void run_trials(std::optional<int> chosen_device, Examination& examination) {
  const unsigned rank = examination.launcher.rank.value_or(0);
  const int device = chosen_device.value_or(static_cast<int>(rank % examination.driver.facts.device_count));
  if (device >= examination.driver.facts.device_count) {
    throw std::runtime_error(concat("--device ", device, ": the visible devices are 0 to ",
                                    examination.driver.facts.device_count - 1));
  }
  const std::string& shim = examination.shim.path;
  examination.trial = run_trial(shim, device, "gld_incoherent", examination.limit);
  // The ranks of a job would take the hardware counters from each other.
  if (examination.trial->counter && !examination.launcher.rank) {
    examination.hardware_trial = run_trial(shim, device, "active_cycles", examination.limit);
  }
  if (examination.trial->gputime_ns && !examination.launcher.rank) {
    examination.metrics_trial = run_trial(shim, device, "gpumetrics", examination.limit);
    examination.stalls_trial = run_trial(shim, device, "stalls", examination.limit);
  }
}

}  // namespace

Examination examine(std::optional<int> device, std::chrono::seconds limit) {
  Examination examination{.host_name = host_name(),
                          .limit = limit,
                          .launcher = detect_launcher(process_environment),
                          .host = examine_host(),
                          .shim = examine_shim(limit)};
  examine_in_child(limit, examination.log, examine_log_place);
  examine_in_child(limit, examination.driver, examine_bare_driver);
  examine_in_child(limit, examination.cupti,
                   [&](Cupti& cupti) { examine_cupti(examination.driver.facts.version, cupti); });
  if (examination.driver_works() && examination.cupti_loads() && examination.shim.load_error.empty()) {
    run_trials(device, examination);
  }
  return examination;
}

}  // namespace cuprofile::cli::doctor
