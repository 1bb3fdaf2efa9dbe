// CUDA entry points. kernels/gpu/geometry.h says how to launch them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/arithmetic/constants.h"
#include "kernels/gpu/geometry.h"
#include "kernels/job.h"

namespace gammad::cuda {

GAMMAD_FN uint32_t ThreadIndex() { return threadIdx.x; }
GAMMAD_FN uint32_t GroupIndex() { return blockIdx.x; }
GAMMAD_FN uint32_t GroupCount() { return gridDim.x; }
GAMMAD_FN void Barrier() { __syncthreads(); }
GAMMAD_FN uint32_t AtomicAdd(uint32_t* to, uint32_t n) {
  return atomicAdd(to, n);
}
GAMMAD_FN uint32_t HighestBit(uint32_t x) {
  return 31 - __clz(static_cast<int>(x));
}

#if GAMMAD_NATIVE_CONVERSIONS
GAMMAD_FN uint16_t NativeF16(float x) {
  return __half_as_ushort(__float2half_rn(x));
}
GAMMAD_FN uint16_t NativeBf16(float x) {
  return __bfloat16_as_ushort(__float2bfloat16_rn(x));
}
GAMMAD_FN float WidenF16(uint16_t bits) {
  return __half2float(__ushort_as_half(bits));
}
GAMMAD_FN float FloatFromBits(uint32_t bits) { return __uint_as_float(bits); }
#endif

#include "kernels/gpu/all-inl.h"

extern "C" __global__ void __launch_bounds__(kGroupSize)
    gammad_fill(const Job job, void* out) {
  __shared__ Workspace space;
  FillKernel(job, SameParams{job}, out, &space);
}

extern "C" __global__ void __launch_bounds__(kGroupSize)
    gammad_each_fill(const Job job, const Strides strides, const double* shapes,
                     const double* scales, void* out) {
  __shared__ Workspace space;
  FillKernel(job, OwnParams{job.offset, strides, shapes, scales}, out, &space);
}

extern "C" __global__ void __launch_bounds__(kGroupSize)
    gammad_histogram(const Job job, const Binning* binning, uint32_t* counts) {
  __shared__ Workspace space;
  __shared__ uint32_t own[kMaxPlaces];
  HistogramKernel(job, binning, counts, &space, own);
}

extern "C" __global__ void __launch_bounds__(kGroupSize)
    gammad_reduce(const Job job, Summary* out) {
  __shared__ Workspace space;
  __shared__ ReduceSpace reduce_space;
  ReduceKernel(job, out, &space, &reduce_space);
}

extern "C" __global__ void __launch_bounds__(kGroupSize)
    gammad_merge(const Summary* in, uint32_t width, Summary* out) {
  __shared__ Summary nodes[kGroupSize];
  MergeKernel(in, width, out, nodes);
}

}  // namespace gammad::cuda
