// What kernels/gpu/README.md asks of a vendor, for AMD's GPUs, and then the
// kernels' bodies. It is HIP as a language, with nothing of ROCm's.
#ifndef GAMMAD_KERNELS_HIP_VENDOR_H_
#define GAMMAD_KERNELS_HIP_VENDOR_H_

#if !defined(__GFX9__) || __clang_major__ < 19
#error "These kernels need waves of 64 lanes, and clang 19 or later."
#endif

#define GAMMAD_DEVICE_ONLY
#include "kernels/gpu/geometry.h"
#include "kernels/gpu/warp.h"
#include "kernels/work/array_layout.h"

namespace gammad::hip {

// What the arithmetic takes from a standard library.
namespace std {
template <typename To, typename From>
GAMMAD_FN To bit_cast(From x) {
  return __builtin_bit_cast(To, x);
}
}  // namespace std
GAMMAD_FN double fma(double a, double b, double c) {
  return __builtin_fma(a, b, c);
}
GAMMAD_FN double sqrt(double x) { return __builtin_sqrt(x); }
GAMMAD_FN double floor(double x) { return __builtin_floor(x); }
GAMMAD_FN double fabs(double x) { return __builtin_fabs(x); }
template <typename T>
GAMMAD_FN T min(T a, T b) {
  return a < b ? a : b;
}
template <typename T>
GAMMAD_FN T max(T a, T b) {
  return a > b ? a : b;
}

GAMMAD_FN uint32_t ThreadIndex() { return __builtin_amdgcn_workitem_id_x(); }
GAMMAD_FN uint32_t ThreadCount() { return __builtin_amdgcn_workgroup_size_x(); }
GAMMAD_FN uint32_t GroupIndex() { return __builtin_amdgcn_workgroup_id_x(); }
// From version 5 of the code object on, it is the first hidden argument.
GAMMAD_FN uint32_t GroupCount() {
  using Constant = const uint32_t __attribute__((address_space(4)));
  return *(Constant*)__builtin_amdgcn_implicitarg_ptr();
}
// What follows from it stays in the wave's scalar registers.
GAMMAD_FN uint32_t WarpInGroup() {
  return __builtin_amdgcn_readfirstlane(ThreadIndex() / kWaveSize);
}
GAMMAD_FN void Barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
GAMMAD_FN void LocalBarrier() { Barrier(); }
GAMMAD_FN uint32_t AtomicAdd(uint32_t* to, uint32_t n) {
  return __hip_atomic_fetch_add(to, n, __ATOMIC_RELAXED,
                                __HIP_MEMORY_SCOPE_AGENT);
}
GAMMAD_FN uint32_t AtomicClaim(uint32_t* to, uint32_t free, uint32_t n) {
  __hip_atomic_compare_exchange_strong(to, &free, n, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_AGENT);
  return free;
}
GAMMAD_FN void AtomicMax(uint32_t* to, uint32_t n) {
  __hip_atomic_fetch_max(to, n, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
GAMMAD_FN uint32_t PopCount(uint32_t x) { return __builtin_popcount(x); }
GAMMAD_FN uint32_t HighestBit(uint32_t x) { return 31 - __builtin_clz(x); }

// One wave. Its lanes run in step, so Sync only holds the compiler back.
class Warp {
 public:
  GAMMAD_METHOD static uint32_t Lane() { return ThreadIndex() % kWaveSize; }
  GAMMAD_METHOD static void Sync() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }

  GAMMAD_METHOD static Tally Sum(uint32_t own) {
    // Often no lane has anything, after a retry or at a large shape.
    if (__builtin_amdgcn_ballot_w64(own != 0) == 0) return {0, 0};
    // Within each row of 16 lanes, and then from each row to those after it.
    uint32_t sum = own + Moved<kShiftRow + 1>(own);
    sum += Moved<kShiftRow + 2>(sum);
    sum += Moved<kShiftRow + 4>(sum);
    sum += Moved<kShiftRow + 8>(sum);
    sum += Moved<kSpreadLane15, 0b1010>(sum);
    sum += Moved<kSpreadLane31, 0b1100>(sum);
    const uint32_t total = __builtin_amdgcn_readlane(sum, kWaveSize - 1);
    return {sum - own, total};
  }

 private:
  // The instruction set's row_shr, row_bcast15 and row_bcast31.
  static constexpr int kShiftRow = 0x110;
  static constexpr int kSpreadLane15 = 0x142;
  static constexpr int kSpreadLane31 = 0x143;

  // Another lane's x. A lane gets 0 if it has no such lane, or is not in kRows.
  template <int kPattern, int kRows = 0b1111>
  GAMMAD_METHOD static uint32_t Moved(uint32_t x) {
    return __builtin_amdgcn_update_dpp(0U, x, kPattern, kRows, 0b1111, false);
  }
};

#include "kernels/gpu/group_warp-inl.h"

using cuda::FillSpace;

// There is no room for a copy of the binning.
struct HistogramSpace : FillSpace<HistogramGeometry> {
  uint32_t counts[kMaxPlaces + 2];
};
using DrawnHistogramSpace = HistogramSpace;
using StoredHistogramSpace = HistogramSpace;

using DrawnReduceSpace = GroupReduceSpace<ReduceGeometry, kLayerCount>;
using StoredReduceSpace = GroupReduceSpace<ReduceGeometry, 1>;

template <typename Space>
GAMMAD_FN Warp StartWarp(Space* /*space*/) {
  Barrier();
  return {};
}

template <typename T>
using Input = const T* __restrict__;
using RawOutput = void* __restrict__;

GAMMAD_FN auto NearBinning(const Binning* binning, void* /*space*/) {
  return binning;
}

#if GAMMAD_NATIVE_CONVERSIONS
GAMMAD_FN uint16_t NativeF16(float x) {
  return std::bit_cast<uint16_t>(static_cast<_Float16>(x));
}
// Before gfx950, the compiler makes this of a few integer instructions.
GAMMAD_FN uint16_t NativeBf16(float x) {
  return std::bit_cast<uint16_t>(static_cast<__bf16>(x));
}
GAMMAD_FN float WidenF16(uint16_t bits) {
  return std::bit_cast<_Float16>(bits);
}
GAMMAD_FN float FloatFromBits(uint32_t bits) {
  return std::bit_cast<float>(bits);
}
#endif

#include "kernels/gpu/all-inl.h"

// The body of the fill kernels. Philox's keys would take a fifth of the scalar
// registers, which are short, so they move to vector registers. Those of the
// first three rounds stay, since the scalar unit does part of those rounds.
template <typename G, typename Source, typename Sink>
GAMMAD_FN void Fill(Source source, Sink sink, FillSpace<G>* space) {
  auto& keys = const_cast<KernelJob&>(source.job).generator.keys;
  GAMMAD_UNROLL
  for (int round = 3; round < kPhiloxRounds; ++round)
    asm("" : "+v"(keys[round][0]), "+v"(keys[round][1]));
  CopyLayers(space->layers);
  Warp warp = StartWarp(space);
  SweepJob<G>(source.job, SamplerFor(source, +space->layers), sink, warp,
              space->queues[WarpInGroup()]);
}

}  // namespace gammad::hip

// A SIMD is to hold at least GAMMAD_WAVES waves, which share its registers.
#define GAMMAD_KERNEL(threads, groups)                                      \
  extern "C"                                                                \
      __attribute__((global, amdgpu_flat_work_group_size(threads, threads), \
                     amdgpu_waves_per_eu(GAMMAD_WAVES))) void
// Not const, since Fill writes to it.
#define GAMMAD_BY_VALUE
#define GAMMAD_LOCAL_MEMORY(Space, name)      \
  __attribute__((shared)) Space local_memory; \
  Space* const name = &local_memory

#endif  // GAMMAD_KERNELS_HIP_VENDOR_H_
