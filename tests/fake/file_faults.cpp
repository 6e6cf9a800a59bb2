// Preloaded, this puts the file system calls of libcuprofile.so, and no others, under FAKE_FAIL.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tests/fake/faults.hpp"

namespace {

constexpr int pretended_success = -1;

/// Stands for a lock that a forked child would inherit taken.
std::atomic<int> locks_held{0};

void hold_lock_if_asked(const char* function) {
  const char* locking = std::getenv("FAKE_LOCK_IN");
  if (locking == nullptr || std::strcmp(locking, function) != 0) return;
  // Not in every call, or a round of the sampler would take longer than a fork waits.
  static thread_local std::chrono::steady_clock::time_point next;
  if (std::chrono::steady_clock::now() < next) return;
  ++locks_held;
  usleep(10000);
  --locks_held;
  next = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
}

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    if (locks_held.exchange(0) > 0) std::fputs("the child has inherited a lock\n", stderr);
  });
}

int error_for(const void* caller, const char* function) {
  const int callers_errno = errno;
  Dl_info library{};
  const bool is_shim =
      dladdr(caller, &library) != 0 && std::strstr(library.dli_fname, "libcuprofile") != nullptr;
  if (is_shim && function != nullptr) hold_lock_if_asked(function);
  const int error = is_shim && function != nullptr ? fake::injected_error(function, EIO) : 0;
  errno = callers_errno;
  return error;
}

template <class Result, class... Arguments>
Result pass_or_fail(int error, const char* symbol, Arguments... arguments) {
  if (error == pretended_success) return 0;
  if (error == 0) return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, symbol))(arguments...);
  errno = error;
  return -1;
}

}  // namespace

// Under other names in C++, as libc's headers may define theirs inline.
#define INTERPOSE(Result, symbol, name, parameters, ...)                                             \
  extern "C" Result faulty_##symbol parameters __asm__(#symbol);                                     \
  Result faulty_##symbol parameters {                                                                \
    return pass_or_fail<Result>(error_for(__builtin_return_address(0), name), #symbol, __VA_ARGS__); \
  }

INTERPOSE(int, access, "access", (const char* path, int mode), path, mode)
INTERPOSE(int, fcntl, command == F_OFD_SETLK ? "lock" : "fcntl", (int fd, int command, void* argument), fd,
          command, argument)
INTERPOSE(int, fstat, "fstat", (int fd, struct stat* status), fd, status)
INTERPOSE(int, ftruncate, "ftruncate", (int fd, off_t size), fd, size)
INTERPOSE(off_t, lseek, "lseek", (int fd, off_t offset, int whence), fd, offset, whence)
INTERPOSE(int, lstat, "lstat", (const char* path, struct stat* status), path, status)
INTERPOSE(int, mkdir, "mkdir", (const char* path, mode_t mode), path, mode)
INTERPOSE(int, poll, "poll", (pollfd * files, nfds_t count, int timeout), files, count, timeout)
INTERPOSE(ssize_t, process_vm_readv, "process_vm_readv",
          (pid_t pid, const iovec* to, size_t to_count, const iovec* from, size_t from_count, size_t flags),
          pid, to, to_count, from, from_count, flags)
INTERPOSE(ssize_t, read, "read", (int fd, void* bytes, size_t size), fd, bytes, size)
INTERPOSE(ssize_t, readlink, "readlink", (const char* path, char* target, size_t size), path, target, size)
INTERPOSE(int, rename, "rename", (const char* from, const char* to), from, to)
INTERPOSE(int, stat, "stat", (const char* path, struct stat* status), path, status)
INTERPOSE(int, unlink, "unlink", (const char* path), path)

// Tests read the losses on stderr, so that one stays whole.
INTERPOSE(ssize_t, write, fd == STDERR_FILENO ? nullptr : "write", (int fd, const void* bytes, size_t size),
          fd, bytes, size)

/// With FAKE_PRINT_IN_OPEN, another thread of the job seems to print at the worst moment.
extern "C" int faulty_open(const char* path, int flags, mode_t mode) __asm__("open");
int faulty_open(const char* path, int flags, mode_t mode) {
  const char* name = std::strncmp(path, "/proc/", 6) == 0 ? "open_proc" : "open";
  const int result =
      pass_or_fail<int>(error_for(__builtin_return_address(0), name), "open", path, flags, mode);
  const char* text = std::getenv("FAKE_PRINT_IN_OPEN");
  if (result >= 0 && text != nullptr) {
    for (const int fd : {STDOUT_FILENO, STDERR_FILENO})
      pass_or_fail<ssize_t>(0, "write", fd, text, std::strlen(text));
  }
  return result;
}

/// With FAKE_DISK_BYTES, the file system has a terabyte, of which that much and no more can go to the file.
extern "C" int faulty_fstatvfs(int fd, struct statvfs* system) __asm__("fstatvfs");
int faulty_fstatvfs(int fd, struct statvfs* system) {
  const int result =
      pass_or_fail<int>(error_for(__builtin_return_address(0), "fstatvfs"), "fstatvfs", fd, system);
  const char* room = std::getenv("FAKE_DISK_BYTES");
  struct stat file {};
  if (result != 0 || room == nullptr || pass_or_fail<int>(0, "fstat", fd, &file) != 0) return result;
  constexpr long long block = 4096;
  system->f_frsize = block;
  system->f_blocks = (1LL << 40) / block;
  system->f_bavail = std::max(0LL, std::strtoll(room, nullptr, 10) - file.st_size) / block;
  return 0;
}

/// As on Linux, the descriptor is gone even if it fails.
extern "C" int faulty_close(int fd) __asm__("close");
int faulty_close(int fd) {
  const int error = error_for(__builtin_return_address(0), "close");
  const int result = pass_or_fail<int>(0, "close", fd);
  return error == 0 ? result : pass_or_fail<int>(error, "close", fd);
}

extern "C" char* faulty_getcwd(char* path, size_t size) __asm__("getcwd");
char* faulty_getcwd(char* path, size_t size) {
  const int error = error_for(__builtin_return_address(0), "getcwd");
  if (error == 0) return reinterpret_cast<decltype(&faulty_getcwd)>(dlsym(RTLD_NEXT, "getcwd"))(path, size);
  errno = error;
  return nullptr;
}

/// No file call, but a job at its limit of processes makes it fail.
extern "C" int faulty_pthread_create(pthread_t* thread, const void* attributes, void* start,
                                     void* argument) __asm__("pthread_create");
int faulty_pthread_create(pthread_t* thread, const void* attributes, void* start, void* argument) {
  if (error_for(__builtin_return_address(0), "pthread_create") != 0) return EAGAIN;
  return pass_or_fail<int>(0, "pthread_create", thread, attributes, start, argument);
}
