// CUDA's votes, shuffles and reductions, for the threads of fibers.h.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_WARP_SHIMS_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_WARP_SHIMS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "tests/drivers/cuda/fibers.h"

namespace gammad::drivers::cuda {

inline uint32_t CurrentLane() { return CurrentThread() % kWarpLanes; }

// The value of lane `from`, or this lane's own if there is no such lane.
template <typename T>
T Shuffle(const char* operation, uint32_t mask, T value, uint32_t from) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(value));
  const LaneValues& all = MeetWarp(operation, mask, bits);
  if (from < kWarpLanes) std::memcpy(&value, &all[from], sizeof(value));
  return value;
}

inline uint32_t Votes(const char* operation, uint32_t mask, int vote) {
  const LaneValues& all = MeetWarp(operation, mask, vote != 0 ? 1 : 0);
  uint32_t votes = 0;
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane) votes |= all[lane] << lane;
  return votes;
}

}  // namespace gammad::drivers::cuda

// NOLINTBEGIN(bugprone-reserved-identifier): NVIDIA chose the names.
inline void __syncwarp(uint32_t mask) {
  gammad::drivers::cuda::MeetWarp("__syncwarp", mask, 0);
}
inline uint32_t __ballot_sync(uint32_t mask, int vote) {
  return gammad::drivers::cuda::Votes("__ballot_sync", mask, vote);
}
inline int __any_sync(uint32_t mask, int vote) {
  return gammad::drivers::cuda::Votes("__any_sync", mask, vote) != 0 ? 1 : 0;
}
inline uint32_t __reduce_min_sync(uint32_t mask, uint32_t value) {
  return std::ranges::min(
      gammad::drivers::cuda::MeetWarp("__reduce_min_sync", mask, value));
}
template <typename T>
T __shfl_sync(uint32_t mask, T value, int lane) {
  namespace cuda = gammad::drivers::cuda;
  return cuda::Shuffle("__shfl_sync", mask, value, lane % cuda::kWarpLanes);
}
template <typename T>
T __shfl_up_sync(uint32_t mask, T value, uint32_t distance) {
  namespace cuda = gammad::drivers::cuda;
  return cuda::Shuffle("__shfl_up_sync", mask, value,
                       cuda::CurrentLane() - distance);
}
template <typename T>
T __shfl_xor_sync(uint32_t mask, T value, int bits) {
  namespace cuda = gammad::drivers::cuda;
  return cuda::Shuffle("__shfl_xor_sync", mask, value,
                       cuda::CurrentLane() ^ bits);
}
// NOLINTEND(bugprone-reserved-identifier)

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_WARP_SHIMS_H_
