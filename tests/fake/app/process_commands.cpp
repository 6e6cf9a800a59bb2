// The commands that shape the process: threads, children, exits, and what it can see of a guest.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <fstream>
#include <thread>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

#include "tests/fake/app/script.hpp"
#include "tests/fake/faults.hpp"

namespace fake {
namespace {

/// Built before CUDA starts, so destroyed after the exit handlers of whatever CUDA loads.
struct Farewell {
  const Script* script = nullptr;
  ~Farewell() {
    if (script != nullptr) run(*script);
  }
} farewell;

void repeat(const Command& command) {
  const bool forever = command.words.empty();
  for (long left = command.argument(0); forever || left > 0; --left) run(command.body);
}

void run_threads(const Command& command) {
  std::vector<std::thread> threads(command.argument(1));
  for (std::thread& thread : threads) thread = std::thread([&command] { run(command.body); });
  for (std::thread& thread : threads) command.has_word("detached") ? thread.detach() : thread.join();
}

void reap_children() {
  for (int status = 0; wait(&status) > 0;) {
    if (status != 0) say("a child ended with status " + std::to_string(status));
  }
}

void run_children(const Command& command) {
  for (long left = command.argument(1); left > 0; --left) {
    if (fork() == 0) {
      run(command.body);
      std::exit(0);
    }
    if (!command.has_word("detached")) reap_children();
  }
}

std::string joined(const Command& command) {
  std::string line;
  for (const std::string& word : command.words) line.append(line.empty() ? "" : " ").append(word);
  return line;
}

void await_file(const Command& command) {
  while (access(command.words.at(0).c_str(), F_OK) != 0) usleep(2000);
}

void set_variables(const Command& command) {
  for (const auto& [name, value] : command.options) setenv(name.c_str(), value.c_str(), 1);
}

/// Lines of /proc/self/status, such as Threads, VmRSS and SigCgt.
void show_status(const Command& command) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (command.has_word(line.substr(0, line.find(':')))) say(line);
  }
}

void show_library(const Command& command) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(command.words.at(0)) != std::string::npos) return say(line.substr(line.find('/')));
  }
  say("not loaded");
}

void limit_file_size(const Command& command) {
  const auto bytes = static_cast<rlim_t>(command.argument(0));
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
}

void adopt_locale(const Command& /*command*/) {
  std::locale::global(std::locale(""));
  say(std::string("decimal point ") + std::localeconv()->decimal_point);
}

/// Root may write anywhere, so it becomes `nobody`.
void drop_privileges(const Command& /*command*/) {
  if (geteuid() == 0 && (setgid(65534) != 0 || setuid(65534) != 0)) die("cannot leave root");
}

const AddCommands process_commands({
    {"repeat", repeat},
    {"threads", run_threads},
    {"fork", run_children},
    {"reap", [](const Command&) { reap_children(); }},
    {"finally", [](const Command& command) { farewell.script = &command.body; }},
    {"print", [](const Command& command) { say(joined(command)); }},
    {"sleep",
     [](const Command& c) { std::this_thread::sleep_for(std::chrono::milliseconds(c.argument(1))); }},
    {"touch", [](const Command& command) { std::ofstream(command.words.at(0)).flush(); }},
    {"hold",
     [](const Command& command) {
       const int on_exec = command.has_word("cloexec") ? O_CLOEXEC : 0;
       open(command.words.at(0).c_str(), O_WRONLY | O_CREAT | O_TRUNC | on_exec, 0644);
     }},
    {"await", await_file},
    {"setenv", set_variables},
    {"chdir", [](const Command& c) { chdir(c.words.at(0).c_str()) == 0 ? void() : die("cannot chdir"); }},
    {"close", [](const Command& command) { close(static_cast<int>(command.argument(1))); }},
    {"exit", [](const Command& command) { std::exit(static_cast<int>(command.argument(0))); }},
    {"_exit", [](const Command& command) { _exit(static_cast<int>(command.argument(0))); }},
    {"kill", [](const Command& command) { kill(getpid(), static_cast<int>(command.argument(SIGTERM))); }},
    {"status", show_status},
    {"library", show_library},
    {"filelimit", limit_file_size},
    {"locale", adopt_locale},
    {"unprivileged", drop_privileges},
#ifdef NVTX_VERSION
    {"range",
     [](const Command& command) {
       nvtxRangePushA(joined(command).c_str());
       run(command.body);
       nvtxRangePop();
     }},
#endif
});

}  // namespace

}  // namespace fake
