// The engine on the caller's own CPU. Every function is thread-safe, takes no
// lock, and tests a distribution against its known answers at first use.
#ifndef GAMMAD_ENGINE_IN_PROCESS_CPU_H_
#define GAMMAD_ENGINE_IN_PROCESS_CPU_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/device_queue.h"
#include "kernels/strided.h"
#include "kernels/tally.h"
#include "kernels/tree.h"

namespace gammad {

// Hears how many samples are done. False cancels the call.
using Progress = std::function<bool(uint64_t done)>;

absl::Status PrepareCpu(DistributionNumber distribution);

// If it refuses a parameter, it has written nothing.
absl::Status FillOnCpu(StridedWork strided, void* out,
                       const FillOptions& options);

// These three take work that has no arrays.
absl::StatusOr<MomentsState> MomentsOnCpu(const Work& work, int threads,
                                          const Progress& progress);
// A count for each of the binning's places.
absl::StatusOr<std::vector<uint64_t>> HistogramOnCpu(const Work& work,
                                                     const Binning& binning,
                                                     int threads,
                                                     const Progress& progress);
absl::StatusOr<SlotTotals> TallyOnCpu(const Work& work, const TallyPlan& plan,
                                      int threads, const Progress& progress);

// What a call that its `progress` has ended returns.
absl::Status CancelledByCaller();

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_CPU_H_
