#include "cli/doctor/diagnosis.hpp"

#include <functional>

#include "cli/doctor/output.hpp"
#include "tests/support/built.hpp"

using namespace cuprofile::cli::doctor;

namespace {

Examination healthy() {
  Examination all{.limit = std::chrono::seconds(30)};
  all.shim.injected = all.shim.path = "/prefix/lib/libcuprofile.so";
  all.driver.facts.version = 13000;
  all.driver.facts.device_count = 1;
  all.driver.facts.devices[0].major = 9;
  all.cupti.facts.version = 130001;
  all.trial = {.gputime_ns = 1000, .counter = BuiltInKernel::gld_incoherent};
  all.hardware_trial = {.gputime_ns = 1000, .counter = 1};
  return all;
}

Examination without_counters() {
  Examination all = healthy();
  all.trial = {.gputime_ns = 1000};
  all.hardware_trial.reset();
  return all;
}

Examination with_driver_fault(DriverFault fault) {
  Examination all;
  all.driver.facts.call.fault = fault;
  return all;
}

void check_advises(const Examination& all, const std::string& topic, const std::string& advice) {
  const Findings findings = diagnose(all);
  const Finding* failure = first_failure(findings);
  REQUIRE_MESSAGE(failure != nullptr, advice);
  CHECK(failure->topic == topic);
  CHECK_HOLDS(failure->remedy, advice);
}

}  // namespace

TEST_CASE("a healthy machine has nothing but good findings") {
  for (const Finding& finding : diagnose(healthy()))
    CHECK_MESSAGE(finding.status == Status::ok, finding.text);
}

TEST_CASE("each fault of the driver has its remedy") {
  check_advises(with_driver_fault(DriverFault::not_installed), "driver", "no NVIDIA driver");
  check_advises(with_driver_fault(DriverFault::stub), "driver", "LD_LIBRARY_PATH");
  check_advises(with_driver_fault(DriverFault::version_mismatch), "driver", "Reboot");
  check_advises(with_driver_fault(DriverFault::fabric_not_ready), "driver", "nvidia-fabricmanager");
  check_advises(with_driver_fault(DriverFault::mps), "driver", "nvidia-cuda-mps-control");

  Examination denied = with_driver_fault(DriverFault::no_device);
  denied.host.denied = {{"/dev/nvidiactl", ""}};
  check_advises(denied, "driver", "NVreg_DeviceFileMode");
  denied.host.jetson = true;
  check_advises(denied, "driver", "usermod -aG debug,video");
}

TEST_CASE("each cause of missing counters has its remedy") {
  const auto check = [](const std::string& advice, const std::function<void(Examination&)>& spoil) {
    Examination all = without_counters();
    spoil(all);
    check_advises(all, "counters", advice);
    CHECK(as_table(diagnose(all)).ends_with("Timings work here, and counters do not.\n"));
  };
  check("NVreg_RestrictProfilingToAdminUsers=0", [](auto& all) { all.host.counters_restricted = true; });
  check("sudo -E", [](auto& all) { all.host.counters_restricted = all.host.jetson = true; });
  check("dcgmi profile --pause", [](auto& all) { all.host.dcgm_running = true; });
  check("MPS", [](auto& all) { all.driver.facts.devices[0].mps = true; });
  check("libcupti.so.12", [](auto& all) { all.driver.facts.devices[0].major = 7; });
  check("too old for counters", [](auto& all) { all.driver.facts.devices[0].major = 6; });
  check("too new for a driver of CUDA 12", [](auto& all) { all.driver.facts.version = 12040; });
  check("Do not trust", [](auto& all) { all.trial->counter = 0; });
}

TEST_CASE("a GPU that this CUPTI cannot even trace is named as too old") {
  Examination all = healthy();
  all.driver.facts.devices[0].major = 6;
  all.trial.emplace();
  check_advises(all, "timings", "too old for the CUPTI of CUDA 13");
}

TEST_CASE("hardware counters that DCGM holds are a warning, as the others work") {
  Examination all = healthy();
  all.hardware_trial.emplace();
  all.host.dcgm_running = true;
  const Findings findings = diagnose(all);
  CHECK(first_failure(findings) == nullptr);
  CHECK(findings.back().status == Status::warning);
  CHECK_HOLDS(findings.back().remedy, "dcgmi");
}
