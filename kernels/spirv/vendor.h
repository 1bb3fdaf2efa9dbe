// What kernels/gpu/README.md asks of a vendor, in C++ for OpenCL, and then the
// kernels' bodies.
#ifndef GAMMAD_KERNELS_SPIRV_VENDOR_H_
#define GAMMAD_KERNELS_SPIRV_VENDOR_H_

#include "kernels/gpu/geometry.h"
#include "kernels/gpu/warp.h"
#include "kernels/work/array_layout.h"

#if GAMMAD_NATIVE_CONVERSIONS
// SPV_INTEL_bfloat16_conversion.
ushort __spirv_ConvertFToBF16INTEL(float x);
#endif

// OpenCL's atomic_add has only a work-group's scope, and its explicit forms
// take generic pointers, which Intel's CPU runtime cannot compile.
uint __spirv_AtomicIAdd(__global uint* to, int scope, int semantics, uint n);
uint __spirv_AtomicUMax(__global uint* to, int scope, int semantics, uint n);

namespace gammad::spirv {

constexpr int kDeviceScope = 1;

GAMMAD_FN uint32_t ThreadIndex() { return get_local_id(0); }
GAMMAD_FN uint32_t ThreadCount() { return get_local_size(0); }
GAMMAD_FN uint32_t GroupIndex() { return get_group_id(0); }
GAMMAD_FN uint32_t GroupCount() { return get_num_groups(0); }
GAMMAD_FN uint32_t WarpInGroup() { return 0; }
GAMMAD_FN void Barrier() {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
GAMMAD_FN void LocalBarrier() { barrier(CLK_LOCAL_MEM_FENCE); }
GAMMAD_FN uint32_t AtomicAdd(__local uint32_t* to, uint32_t n) {
  return atomic_add(to, n);
}
GAMMAD_FN uint32_t AtomicAdd(__global uint32_t* to, uint32_t n) {
  return __spirv_AtomicIAdd(to, kDeviceScope, 0, n);
}
GAMMAD_FN uint32_t AtomicClaim(__local uint32_t* to, uint32_t free,
                               uint32_t n) {
  return atomic_cmpxchg(to, free, n);
}
GAMMAD_FN void AtomicMax(__global uint32_t* to, uint32_t n) {
  __spirv_AtomicUMax(to, kDeviceScope, 0, n);
}
GAMMAD_FN uint32_t PopCount(uint32_t x) { return popcount(x); }
GAMMAD_FN uint32_t HighestBit(uint32_t x) { return 31 - clz(x); }

#include "kernels/gpu/group_warp-inl.h"

#if GAMMAD_NATIVE_CONVERSIONS
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
GAMMAD_FN uint16_t NativeF16(float x) {
  return as_ushort(static_cast<half>(x));
}
GAMMAD_FN uint16_t NativeBf16(float x) {
  return __spirv_ConvertFToBF16INTEL(x);
}
GAMMAD_FN float WidenF16(uint16_t bits) { return as_half(bits); }
GAMMAD_FN float FloatFromBits(uint32_t bits) { return as_float(bits); }
#endif

#include "kernels/gpu/all-inl.h"

template <typename G>
struct FillSpace {
  uint64_t queue[G::kQueue];
  uint32_t sums[2];
};

// The body of the fill kernels. Their groups are too small for a copy of the
// layers each, so those come from the cache.
template <typename G, typename Source, typename Sink>
GAMMAD_FN void Fill(Source source, Sink sink, __local FillSpace<G>* space) {
  // Two lanes may store to a sample's place, one after the other.
  GroupWarp<G::kLanes, /*kOrdersGlobal=*/true> warp(space->sums);
  SweepJob<G>(source.job, SamplerFor(source, +kLayers), sink, warp,
              space->queue);
}

// Stored samples need no layers.
template <uint32_t kLayerRoom>
struct HistogramSpace {
  uint64_t layers[kLayerRoom];
  uint64_t queues[1][HistogramGeometry::kQueue];
  uint32_t counts[kNowhere + 1];
  uint32_t sums[2];
};
using DrawnHistogramSpace = HistogramSpace<kLayerCount>;
using StoredHistogramSpace = HistogramSpace<1>;

using DrawnReduceSpace = GroupReduceSpace<ReduceGeometry, kLayerCount>;
using StoredReduceSpace = GroupReduceSpace<ReduceGeometry, 1>;

template <uint32_t kLayerRoom>
GAMMAD_FN auto StartWarp(__local HistogramSpace<kLayerRoom>* space) {
  return GroupWarp<HistogramGeometry::kLanes>(space->sums);
}

template <typename T>
using Input = __global const T*;
using RawOutput = __global void*;

GAMMAD_FN auto NearBinning(Input<Binning> binning, __local void* /*space*/) {
  return binning;
}

}  // namespace gammad::spirv

#define GAMMAD_KERNEL(threads, groups)                          \
  __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) \
  __attribute__((intel_reqd_sub_group_size(kSubGroupSize))) void
#define GAMMAD_BY_VALUE const
#define GAMMAD_LOCAL_MEMORY(Space, name) \
  __local Space local_memory;            \
  __local Space* const name = &local_memory

#endif  // GAMMAD_KERNELS_SPIRV_VENDOR_H_
