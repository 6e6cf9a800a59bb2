// Compiles only if the numbers in shim/mpi/calls.hpp are those of this mpi.h.

#include <mpi.h>

#include <array>
#include <type_traits>

#include "shim/mpi/calls.hpp"

namespace {

template <class... Parameters>
constexpr bool takes_words(int (* /*function*/)(Parameters...), std::size_t count) {
  return sizeof...(Parameters) == count &&
         ((std::is_integral_v<Parameters> || std::is_pointer_v<Parameters>)&&...);
}

template <class... Plain, class... Large>
constexpr bool differ_only_at(int (* /*plain*/)(Plain...), int (* /*large*/)(Large...), std::size_t first,
                              std::size_t last) {
  constexpr std::array is_same{std::is_same_v<Plain, Large>...};
  for (std::size_t i = 0; i < is_same.size(); ++i) {
    if (is_same[i] == (i == first || i == last)) return false;
  }
  return true;
}

#define CHECK_WORDS(call, count, ...) static_assert(takes_words(MPI_##call, count));
CUPROFILE_MPI_CALLS(CHECK_WORDS)
CUPROFILE_MPI_CALLS_WITH_COUNTS(CHECK_WORDS)

#if MPI_VERSION >= 4
#define CHECK_TWIN(call, count, first, last) \
  static_assert(differ_only_at(MPI_##call, MPI_##call##_c, first, last));
CUPROFILE_MPI_CALLS_WITH_COUNTS(CHECK_TWIN)
#endif

}  // namespace
