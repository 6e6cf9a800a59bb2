#include "shim/mpi/next_definition.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>

namespace cuprofile {
namespace {

using Path = std::array<char, PATH_MAX>;

/// The path is copied out, as `dlopen` inside the loader's iteration can deadlock with another thread's.
bool path_of_loaded_library(int index, Path& path) {
  struct Search {
    int to_skip;
    Path& path;
  } wanted{index, path};
  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
    auto& search = *static_cast<Search*>(data);
    if (search.to_skip-- > 0) return 0;
    std::snprintf(search.path.data(), search.path.size(), "%s", library->dlpi_name);
    return 1;
  };
  return dl_iterate_phdr(visit, &wanted) != 0;
}

bool is_ours(void* address) {
  Dl_info its{};
  Dl_info own{};
  return dladdr(address, &its) != 0 && dladdr(reinterpret_cast<void*>(&is_ours), &own) != 0 &&
         its.dli_fbase == own.dli_fbase;
}

/// Python loads a module, and its MPI with it, outside the scope that RTLD_NEXT searches.
void* definition_in_any_scope(const char* symbol) {
  Path path{};
  for (int index = 1; path_of_loaded_library(index, path); ++index) {
    void* library = dlopen(path.data(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* address = dlsym(library, symbol);
    if (address != nullptr && !is_ours(address)) return address;  // It stays open, so the address holds.
    dlclose(library);
  }
  return nullptr;
}

}  // namespace

void* next_definition(const char* symbol) {
  const int applications_errno = errno;
  void* address = dlsym(RTLD_NEXT, symbol);
  if (address == nullptr) address = definition_in_any_scope(symbol);
  errno = applications_errno;
  return address;
}

}  // namespace cuprofile
