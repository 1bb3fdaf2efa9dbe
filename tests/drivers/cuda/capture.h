// Graphs, and the calls that spoil their capture.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_CAPTURE_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_CAPTURE_H_

#include <cuda.h>

#include <atomic>
#include <vector>

#include "tests/drivers/common/scheduler.h"

namespace gammad::drivers::cuda {

// A graph, from the start of its capture on. Its commands run in order.
struct Capture {
  static constexpr char kName[] = "graph";

  std::vector<Command> commands;
  std::atomic<bool> spoiled = false;
};

// For a call that allocates, frees, loads or waits. While any stream is being
// captured, that fails and spoils every capture, unless the thread has relaxed
// its mode and `may_relax` is set.
CUresult CheckOutsideCapture(bool may_relax = true);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_CAPTURE_H_
