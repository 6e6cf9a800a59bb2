// What mpitrace adds to an MPI call: one rank on the fake GPU calls the wrapper and MPI's own function in
// turns.

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "tests/fake/app/script.hpp"
#include "tests/fake/fake.hpp"

namespace {

using namespace cuprofile::test;
using Barrier = int (*)(MPI_Comm);

constexpr int rounds = 41;
constexpr int calls_per_round = 20'000;

double nanoseconds_per_call(Barrier barrier) {
  const auto began = std::chrono::steady_clock::now();
  for (int i = 0; i < calls_per_round; ++i) barrier(MPI_COMM_SELF);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - began).count() /
         calls_per_round;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void measure() {
  MPI_Init(nullptr, nullptr);
  fake_run("launch k");
  Dl_info mpi{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Init"), &mpi);
  const auto own = reinterpret_cast<Barrier>(dlsym(dlopen(mpi.dli_fname, RTLD_LAZY), "MPI_Barrier"));
  std::vector<double> bare;
  std::vector<double> wrapped;
  for (int round = 0; round < rounds; ++round) {
    bare.push_back(nanoseconds_per_call(own));
    wrapped.push_back(nanoseconds_per_call(MPI_Barrier));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  std::printf("%.1f ns a call against %.1f bare: %.1f ns more", median(wrapped), median(bare),
              median(wrapped) - median(bare));
  MPI_Finalize();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1) return measure(), 0;
  for (const std::string profile : {"0", "1"}) {
    const TempDir directory;
    const Outcome outcome = run({std::filesystem::absolute(argv[0]), "measure"},
                                on_fake_gpu({{"CUDA_PROFILE", profile},
                                             {"CUPROFILE_OPTIONS", "mpitrace;ranksuffix 0"},
                                             {"CUDA_INJECTION64_PATH", build_path("lib/libcuprofile.so")},
                                             {"LD_PRELOAD", build_path("lib/libcuprofile_mpi.so")},
                                             {"OMPI_MCA_plm_rsh_agent", "sh"}}),
                                directory.path());
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    const std::string table = read_file(directory / "profile.log.mpi.csv");
    std::printf("CUDA_PROFILE=%s: %s; %td of %d calls in the table\n", profile.c_str(), outcome.out.c_str(),
                std::max<std::ptrdiff_t>(std::count(table.begin(), table.end(), '\n') - 1, 0),
                rounds * calls_per_round);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "mpi_bench: %s\n", error.what());
  return 1;
}
