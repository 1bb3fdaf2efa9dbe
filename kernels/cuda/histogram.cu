#include <cstddef>

#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

// Gives the group a copy of the binning, up to the NaN after its last edge.
GAMMAD_FN const Binning* CopyBinning(const Binning* from, uint64_t* to) {
  const uint32_t words =
      offsetof(Binning, edges) / sizeof(*to) + from->edge_count + 1;
  for (uint32_t i = ThreadIndex(); i < words; i += ThreadCount())
    to[i] = reinterpret_cast<const uint64_t*>(from)[i];
  return reinterpret_cast<const Binning*>(to);
}

GAMMAD_KERNEL(HistogramGeometry, kHistogramGroups)
gammad_histogram(const __grid_constant__ KernelJob job,
                 const Binning* __restrict__ binning, uint32_t* counts) {
  constexpr bool kCopies = GAMMAD_NATIVE_CONVERSIONS != 0;
  auto* const space = LocalMemory<HistogramSpace<kCopies>>();
  CopyLayers(space->layers);
  const Binning* const near =
      kCopies ? CopyBinning(binning, space->binning) : binning;
  Barrier();
  Warp warp;
  HistogramKernel<HistogramGeometry>(
      job, SamplerFor(SameParams{job}, +space->layers), near, counts,
      space->counts, warp, space->queues[WarpInGroup()]);
}

}  // namespace gammad::cuda
