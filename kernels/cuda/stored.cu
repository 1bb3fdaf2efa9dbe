#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

GAMMAD_KERNEL(HistogramGeometry, kHistogramGroups)
gammad_stored_histogram(const __grid_constant__ KernelJob job,
                        const uint8_t* __restrict__ samples,
                        const Binning* __restrict__ binning, uint32_t* counts) {
  auto* const space = LocalMemory<HistogramSpace<false>>();
  Warp warp;
  HistogramKernel<HistogramGeometry>(job, StoredSampler{job, samples}, binning,
                                     counts, space->counts, warp,
                                     space->queues[WarpInGroup()]);
}

GAMMAD_KERNEL(ReduceGeometry, kReduceGroups)
gammad_stored_reduce(const __grid_constant__ KernelJob job,
                     const uint8_t* __restrict__ samples, MomentSums* out) {
  Warp warp;
  ReduceKernel(job, StoredSampler{job, samples}, out, warp,
               &LocalMemory<ReduceSpace>()->warps[WarpInGroup()]);
}

extern "C" __global__ void __launch_bounds__(kTallyThreads, kTallyGroups)
    gammad_tally(const __grid_constant__ KernelJob job,
                 const uint8_t* __restrict__ samples,
                 const TallyPlan* __restrict__ plan, SlotWords* slots) {
  TallyKernel({job, samples}, plan, slots, LocalMemory<TallySpace>());
}

extern "C" __global__ void gammad_next_replay(uint64_t* words, uint64_t seed,
                                              uint64_t leap) {
  if (threadIdx.x == 0) words[0] = seed + words[1]++ * leap;
}

}  // namespace gammad::cuda
