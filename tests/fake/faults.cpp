#include "tests/fake/faults.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <string>

namespace fake {
namespace {

/// `function[#N[+]][=error]`
struct Rule {
  explicit Rule(const std::string& text) : function(text.substr(0, text.find_first_of("#="))) {
    const std::size_t equals = text.find('=');
    if (equals != std::string::npos) error = text.substr(equals + 1);
    if (const std::size_t hash = text.find('#'); hash != std::string::npos) {
      first = std::stol(text.substr(hash + 1));
      if (text.find('+') == std::string::npos) last = first;
    }
  }

  std::string function;
  std::string error;
  long first = 1;
  long last = LONG_MAX;
  std::atomic<long> calls{0};
};

struct Faults {
  Faults() {
    const char* list = std::getenv("FAKE_FAIL");
    for (std::string rest = list != nullptr ? list : ""; !rest.empty();) {
      const std::string rule = rest.substr(0, rest.find(','));
      rules.emplace_back(rule);
      rest.erase(0, rule.size() + 1);
    }
    if (const char* path = std::getenv("FAKE_TRACE")) {
      trace = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    }
  }

  std::list<Rule> rules;
  int trace = -1;
};

int error_of(const Rule& rule, int usual_error) {
  if (rule.error == "crash") raise(SIGKILL);
  if (rule.error == "hang") {
    const char* cure = std::getenv("FAKE_HANG_UNTIL");
    while (cure == nullptr || access(cure, F_OK) != 0) usleep(5000);
    return 0;
  }
  return rule.error.empty() ? usual_error : std::stoi(rule.error);
}

}  // namespace

int injected_error(std::string_view function, int usual_error) {
  static auto* const faults = new Faults;  // Calls come until the process is gone.
  int error = 0;
  for (Rule& rule : faults->rules) {
    if (rule.function != function) continue;
    const long call = ++rule.calls;
    if (call >= rule.first && call <= rule.last) error = error_of(rule, usual_error);
  }
  if (faults->trace >= 0) {
    const std::string line = std::string(function) + (error != 0 ? " failed\n" : "\n");
    if (write(faults->trace, line.data(), line.size()) < 0) die("cannot write FAKE_TRACE");
  }
  return error;
}

long setting(const char* variable, long otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::strtol(value, nullptr, 10) : otherwise;
}

void die(const char* why) {
  std::fprintf(stderr, "FAKE: %s\n", why);
  std::abort();
}

}  // namespace fake
