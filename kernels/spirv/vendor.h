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

// A whole group, with barriers and local memory in the place of votes and
// shuffles. So it needs no extension, and can be of any width. kFences names
// the memory that Sync orders.
template <uint32_t kLanes, int kFences = CLK_LOCAL_MEM_FENCE>
class Warp {
 public:
  // `sums` has two entries, and `scratch`, which only Widest needs, 2 * kLanes.
  GAMMAD_METHOD explicit Warp(__local uint32_t* sums,
                              __local double* scratch = nullptr)
      : sums_(sums), scratch_(scratch) {
    if (Lane() < 2) sums[Lane()] = 0;
    SyncLocal();
  }

  GAMMAD_METHOD static uint32_t Lane() { return ThreadIndex(); }
  GAMMAD_METHOD static void Sync() { barrier(kFences); }

  // Resetting the sum would take a second barrier, so it runs on. Between two
  // uses of a sum lies the other's barrier, by which every lane has read it.
  GAMMAD_METHOD Tally Sum(uint32_t own) {
    uint32_t before = 0;
    if (own != 0) before = atomic_add(sums_ + turn_, own) - seen_;
    SyncLocal();
    const uint32_t sum = sums_[turn_];
    const Tally tally = {before, sum - seen_};
    turn_ ^= 1;
    seen_ = other_seen_;
    other_seen_ = sum;
    return tally;
  }

  GAMMAD_METHOD Bounds Widest(Bounds own) const {
    Put(own);
    SyncLocal();
    if (Lane() < kSubGroupSize) Put(WidestOf(Lane(), kLanes, kSubGroupSize));
    SyncLocal();
    if (Lane() == 0) own = WidestOf(0, kSubGroupSize, 1);
    return own;
  }

 private:
  GAMMAD_METHOD static void SyncLocal() { barrier(CLK_LOCAL_MEM_FENCE); }

  GAMMAD_METHOD void Put(Bounds bounds) const {
    scratch_[Lane()] = bounds.min;
    scratch_[kLanes + Lane()] = bounds.max;
  }

  GAMMAD_METHOD Bounds WidestOf(uint32_t begin, uint32_t end,
                                uint32_t step) const {
    Bounds all = {scratch_[begin], scratch_[kLanes + begin]};
    for (uint32_t i = begin + step; i < end; i += step) {
      const Bounds one = {scratch_[i], scratch_[kLanes + i]};
      all = {one.min < all.min ? one.min : all.min,
             one.max > all.max ? one.max : all.max};
    }
    return all;
  }

  __local uint32_t* const sums_;
  __local double* const scratch_;
  uint32_t turn_ = 0;
  uint32_t seen_ = 0;  // What sums_[turn_] was after its last use.
  uint32_t other_seen_ = 0;
};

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
  Warp<G::kLanes, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE> warp(space->sums);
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

template <uint32_t kLayerRoom>
struct ReduceSpace {
  uint64_t layers[kLayerRoom];
  BlockSpace<ReduceGeometry> warps[1];
  double scratch[2 * ReduceGeometry::kLanes];
  uint32_t sums[2];
};
using DrawnReduceSpace = ReduceSpace<kLayerCount>;
using StoredReduceSpace = ReduceSpace<1>;

template <uint32_t kLayerRoom>
GAMMAD_FN auto StartWarp(__local HistogramSpace<kLayerRoom>* space) {
  return Warp<HistogramGeometry::kLanes>(space->sums);
}
template <uint32_t kLayerRoom>
GAMMAD_FN auto StartWarp(__local ReduceSpace<kLayerRoom>* space) {
  return Warp<ReduceGeometry::kLanes>(space->sums, space->scratch);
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
