// Runs the threads of a CUDA block as fibers on the calling thread.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_FIBERS_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_FIBERS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace gammad::drivers::cuda {

// Calls `body` as each of `threads` threads. Between two barriers they run one
// after another, in an order that changes every time but depends only on
// `seed`, so that a missing barrier gives wrong results, and the same ones in
// every run. It is a misuse if some threads end while others wait at a barrier.
//
// One block at a time in a process.
void RunBlock(uint32_t threads, uint32_t seed, absl::FunctionRef<void()> body);

// For use inside `body`.
uint32_t CurrentThread();
void SyncThreads();

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_FIBERS_H_
