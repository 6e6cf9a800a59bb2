#include "tests/shim/job.hpp"

#include <dlfcn.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace cuprofile::test {
namespace fs = std::filesystem;

namespace {

const std::string allow_preloading = "verify_asan_link_order=0";

}  // namespace

Job::Job(const std::string& options)
    : variables_(on_fake_gpu({{"CUDA_INJECTION64_PATH", shim_library},
                              {"CUDA_PROFILE", "1"},
                              {"CUDA_PROFILE_CSV", "1"},
                              {"CUDA_PROFILE_LOG", "app.csv"},
                              {"ASAN_OPTIONS", allow_preloading}})) {
  if (!options.empty()) set("CUPROFILE_OPTIONS", options);
  if (has(options, "gpumetrics") || has(options, "stalls")) set("FAKE_MACHINE", path());
}

Job& Job::set(const std::string& name, const std::string& value) {
  variables_[name] = value;
  return *this;
}

Job& Job::set(const Variables& more) {
  for (const auto& [name, value] : more) set(name, value);
  return *this;
}

Job& Job::unset(const std::string& name) {
  variables_.erase(name);
  return *this;
}

Job& Job::preload(const std::string& library) {
  std::string& list = variables_["LD_PRELOAD"];
  if (!has(list, library)) list += (list.empty() ? "" : ":") + library;
  return *this;
}

Job& Job::fail(const std::string& rules) {
  return preload(fake_directory("libfake_file_faults.so")).set("FAKE_FAIL", rules);
}

Job& Job::without_leak_check() { return set("ASAN_OPTIONS", allow_preloading + ":detect_leaks=0"); }

Job& Job::as_rank(int rank, const std::string& launch) {
  return set({{"OMPI_COMM_WORLD_RANK", std::to_string(rank)},
              {"OMPI_COMM_WORLD_SIZE", "8"},
              {"PMIX_NAMESPACE", launch}});
}

Job& Job::use_fakes(const std::string& driver, const std::string& cupti) {
  return set("LD_LIBRARY_PATH", fake_directory(driver) + ":" + fake_directory(cupti));
}

std::unique_ptr<Process> Job::start(const std::string& script) const {
  return std::make_unique<Process>(std::vector<std::string>{fake_app, script}, variables_, path());
}

Outcome Job::attempt(const std::string& script) const {
  INFO(script);
  return finish(*start(script));
}

Strings Job::run(const std::string& script) const {
  const Outcome outcome = attempt(script);
  INFO(script, "\n", outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == std::string());
  return lines_of(outcome.err);
}

bool Job::await_rows(long count, const std::string& name) const {
  return eventually([&] { return log(name).size() >= count; });
}

bool Job::await_file(const std::string& name) const {
  return eventually([&] { return fs::exists(path(name)); }, std::chrono::seconds(60));
}

Strings Job::files() const {
  Strings names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path())) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(path()));
  }
  std::sort(names.begin(), names.end());
  return names;
}

Strings Job::logs() const {
  Strings names = files();
  std::erase_if(names, [this](const std::string& name) {
    return !fs::is_regular_file(path(name)) || !has(read_file(path(name)), "# CUDA_PROFILE_LOG_VERSION");
  });
  return names;
}

Outcome finish(Process& process) {
  Outcome outcome = process.wait();
  INFO(outcome.err);
  CHECK_FALSE(outcome.timed_out);
  for (const char* objection : {"FAKE:", "Sanitizer", "runtime error"}) {
    CHECK_FALSE(has(outcome.err, objection));
  }
  return outcome;
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next{0};
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t i = next++; i < count; i = next++) CHECK_NOTHROW(work(i));
    });
  }
}

void preload_sanitizer(Job& job) {
  Dl_info runtime{};
  if (dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &runtime) == 0) return;
  // The runtime finds the C++ library's exception functions only if that is loaded with it.
  job.preload(runtime.dli_fname).preload("libstdc++.so.6").without_leak_check();
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

bool said_once(const Strings& lines, const std::string& words) {
  INFO(lines);
  const auto count = std::count_if(lines.begin(), lines.end(), [&](auto& line) { return has(line, words); });
  if (count != 1) MESSAGE("'", words, "' stands in ", count, " lines");
  return count == 1;
}

}  // namespace cuprofile::test
