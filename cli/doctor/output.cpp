#include "cli/doctor/output.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace cuprofile::cli::doctor {
namespace {

using Json = nlohmann::ordered_json;

const char* name_of(Status status) {
  return status == Status::ok ? "ok" : status == Status::warning ? "warning" : "failure";
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

Json devices_of(const Driver& driver) {
  Json devices = Json::array();
  for (int index = 0; index < driver.device_count; ++index) {
    const Device& device = driver.devices.at(index);
    devices.push_back({{"index", index},
                       {"name", or_null(device.name.str())},
                       {"uuid", or_null(device.uuid.str())},
                       {"pci_bus_id", or_null(device.pci_bus_id.str())},
                       {"compute_capability", fmt::format("{}.{}", device.major, device.minor)},
                       {"multiprocessors", device.multiprocessors},
                       {"memory_bytes", device.memory_bytes},
                       {"exclusive", device.exclusive},
                       {"mps", device.mps}});
  }
  return devices;
}

Json library_of(const std::string& path, unsigned version) {
  return path.empty() ? Json() : Json{{"library", path}, {"version", version > 0 ? Json(version) : Json()}};
}

Json trial_of(const std::optional<Trial>& trial) {
  if (!trial) return {};
  return {{"device", trial->device},
          {"gputime_ns", or_null(trial->gputime_ns)},
          {"gld_incoherent", or_null(trial->counter)},
          {"expected", BuiltInKernel::gld_incoherent}};
}

const char* verdict(const Findings& findings) {
  const Finding* failure = first_failure(findings);
  if (failure == nullptr) return "Profiling works.\n";
  return failure->topic == "counters" ? "Timings work here, and counters do not.\n"
                                      : "Profiling does not work here.\n";
}

}  // namespace

std::string as_table(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{:<8} {:<10} {}\n", name_of(finding.status), finding.topic, finding.text);
    if (!finding.remedy.empty()) text += fmt::format("{:<19} -> {}\n", "", finding.remedy);
  }
  return text + verdict(findings);
}

std::string as_line(const Examination& examination, const Findings& findings) {
  const std::string who =
      fmt::format("rank {} on {}", examination.launcher.rank.value_or(0), examination.host_name);
  if (const Finding* failure = first_failure(findings)) {
    return fmt::format("{}: failure: {}: {} -> {}\n", who, failure->topic, failure->text, failure->remedy);
  }
  const int device = examination.trial ? examination.trial->device : 0;
  std::string line = fmt::format("{}: ok: profiling works on device {}, {}", who, device,
                                 examination.driver.facts.devices.at(device).name.str());
  for (const Finding& finding : findings) {
    if (finding.status == Status::warning) line += fmt::format("; {}: {}", finding.topic, finding.text);
  }
  return line + "\n";
}

std::string as_json(const Examination& examination, const Findings& findings) {
  const Driver& driver = examination.driver.facts;
  const Cupti& cupti = examination.cupti.facts;
  Json all = {{"ok", first_failure(findings) == nullptr},
              {"host", examination.host_name},
              {"launcher", or_null(examination.launcher.name)},
              {"rank", or_null(examination.launcher.rank)},
              {"shim", examination.shim.path},
              {"log", or_null(examination.log.facts.path.str())},
              {"driver", library_of(driver.library.str(), driver.version)},
              {"cupti", library_of(cupti.library.str(), cupti.version)},
              {"devices", devices_of(driver)},
              {"trial", trial_of(examination.trial)},
              {"findings", Json::array()}};
  for (const Finding& finding : findings) {
    all["findings"].push_back({{"topic", finding.topic},
                               {"status", name_of(finding.status)},
                               {"text", finding.text},
                               {"remedy", or_null(finding.remedy)}});
  }
  return all.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace cuprofile::cli::doctor
