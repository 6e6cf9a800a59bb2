// The floor: a CUPTI client that takes the shim's activity records and throws them away.

#include <cupti.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

constexpr std::size_t buffer_size = std::size_t{8} << 20;

void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_size));
  *size = buffer_size;
  *most_records = 0;
}

void CUPTIAPI discard(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                      std::size_t /*size*/, std::size_t /*valid_size*/) {
  std::free(buffer);
}

void check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  std::fprintf(stderr, "floor: CUPTI error %d\n", result);
  std::_Exit(1);
}

}  // namespace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  check(cuptiActivityRegisterCallbacks(lend, discard));
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
    check(cuptiActivityEnable(kind));
  }
  return std::atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }) == 0 ? 1 : 0;
}
