// Runs the threads of a CUDA block as fibers on the calling thread.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_FIBERS_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_FIBERS_H_

#include <array>
#include <cstdint>

#include "absl/functional/function_ref.h"

namespace gammad::drivers::cuda {

inline constexpr uint32_t kWarpLanes = 32;

// Calls `body` as each of `threads` threads, which are whole warps. A thread
// runs alone until it meets others, at a barrier or a warp operation. The order
// of the warps, and of a warp's lanes, changes every time but depends only on
// `seed`. So a missing barrier or __syncwarp gives wrong results, and the same
// ones in every run.
//
// It is a misuse if a warp's lanes do not all come to the same kind of meeting,
// or if some warps end while others wait at a barrier.
//
// One block at a time in a process.
void RunBlock(uint32_t threads, uint32_t seed, absl::FunctionRef<void()> body);

// The rest is for use inside `body`.

uint32_t CurrentThread();
void SyncThreads();

using LaneValues = std::array<uint64_t, kWarpLanes>;

// Waits until every lane of the warp has come to an operation of this name, and
// returns what each brought. That lasts until this thread's next meeting. A
// mask that leaves out a lane is a misuse, since no kernel needs one.
const LaneValues& MeetWarp(const char* operation, uint32_t mask,
                           uint64_t value);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_FIBERS_H_
