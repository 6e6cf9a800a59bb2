#include "common/nvidia/guarded_open.hpp"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/nvidia/library.hpp"

namespace cuprofile {
namespace {

[[noreturn]] void call_and_exit(const std::string& candidate) {
  // Clusters often set no limit on the stack, and the recursion would then take all memory.
  constexpr rlimit small_stack{1 << 20, 1 << 20};
  setrlimit(RLIMIT_STACK, &small_stack);
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(SIGSEGV, SIG_DFL);
  if (void* handle = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    std::uint32_t version = 0;
    Cupti{handle}.get_version.attempt(&version);
  }
  _exit(0);
}

void refuse_if_it_crashes(const std::string& candidate) {
  // An ignored SIGCHLD is inherited from whoever started this process, and would discard the child's status.
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) call_and_exit(candidate);
  int status = 0;
  if (child > 0) waitpid(child, &status, 0);
  std::signal(SIGCHLD, inherited);
  if (child < 0) throw GpuError("no process could be started to try it");
  if (WIFSIGNALED(status)) {
    throw GpuError("it crashes, as that of CUDA 13.2 does where there is no NVIDIA driver");
  }
}

}  // namespace

FoundCupti open_cupti_guarded(const Environment& environment, int driver_version) {
  return open_cupti(environment, driver_version, true, refuse_if_it_crashes);
}

}  // namespace cuprofile
