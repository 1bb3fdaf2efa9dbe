// The engine on the caller's own CPU. Every function is thread-safe, takes no
// lock that outlasts it, and tests a distribution against its known answers at
// first use.
#ifndef GAMMAD_ENGINE_IN_PROCESS_CPU_H_
#define GAMMAD_ENGINE_IN_PROCESS_CPU_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/summaries/accumulators.h"
#include "gammad/device_queue.h"
#include "kernels/work/strided.h"

namespace gammad {

absl::Status PrepareCpu(DistributionNumber distribution);
absl::Status PrepareCpuForModels();

// If it refuses a parameter, it has written nothing.
absl::Status FillOnCpu(StridedWork&& strided, void* out,
                       const FillOptions& options);
inline absl::Status FillOnCpu(const StridedWork& strided, void* out,
                              const FillOptions& options) {
  return FillOnCpu(StridedWork(strided), out, options);
}

// `threads` is a DeviceQueue's number.
absl::Status AccumulateOnCpu(Accumulator& sum, Range range, int threads,
                             const Progress& progress);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_CPU_H_
