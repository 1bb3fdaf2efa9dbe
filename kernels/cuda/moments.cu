#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

GAMMAD_KERNEL(ReduceGeometry, kReduceGroups)
gammad_reduce(const __grid_constant__ KernelJob job, MomentSums* out) {
  auto* const space = LocalMemory<ReduceSpace>();
  CopyLayers(space->layers);
  Barrier();
  Warp warp;
  ReduceKernel(job, SamplerFor(SameParams{job}, +space->layers), out, warp,
               &space->warps[WarpInGroup()]);
}

extern "C" __global__ void __launch_bounds__(kMergeWidth)
    gammad_merge(MomentSums* in, uint32_t width, MomentSums* out) {
  MergeKernel(in, width, out);
}

}  // namespace gammad::cuda
