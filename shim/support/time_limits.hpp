#pragma once

#include "common/support/clock.hpp"

namespace cuprofile {

/// The waits that last for seconds. docs/architecture.md says what follows when each runs out.
struct TimeLimits {
  Duration drain = 2s;        ///< For a context's earlier work, while none of it finishes.
  Duration stuck_flush = 5s;  ///< For CUPTI, before a step that cannot be left out.
  Duration stuck_work = 5s;   ///< Of a thread of the shim, until `fork` no longer waits for it.
  Duration barred_call = 2s;  ///< Of a driver call, for a counted launch, a flush or a switch of records.
  Duration deadlock_suspected = 5s;  ///< Until stderr names what has not come back.
  Duration silence = 2s;             ///< Until launches without records mean that CUPTI has stopped.
  Duration held_buffers = 2s;        ///< Until a running kernel's record is given up, for those behind it.
  Duration sampler = 2s;             ///< For a sampler's last samples.
  Duration traced_whole = 4s;        ///< After start-up, until `tracesample` begins to leave time out.
  Duration stand_aside = 2s;         ///< For running kernels, before another user has CUPTI.
  Duration worker_save = 1s;         ///< Of a pool's worker, for its rows to be saved.
  Duration kernels_at_exit = 5s;
  Duration threads_at_exit = 5s;
  Duration writer_at_exit = 3s;
};

/// Tests shorten them all with `CUPROFILE_TEST_TIME_SCALE`, a factor below 1.
const TimeLimits& time_limits();

}  // namespace cuprofile
