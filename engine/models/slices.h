// How a call of a model is cut up, and all that is done for one slice.
#ifndef GAMMAD_ENGINE_MODELS_SLICES_H_
#define GAMMAD_ENGINE_MODELS_SLICES_H_

#include <cstdint>
#include <functional>

#include "engine/device.h"

namespace gammad {

// Each call works for about a millisecond, and the last gives true. An error is
// the device's.
using Turns = std::function<absl::StatusOr<bool>()>;

// Gets a job for the results of a slice, which lie on its queue's device. Or it
// gets the INVALID_ARGUMENT of the slice's first scenario that fails.
using UseResults =
    std::function<absl::Status(const absl::StatusOr<KernelJob>&)>;

// A model's work, and the queues and memory that it has.
struct ModelSlices {
  // As much as is of use, but at most `budget` in all unless the narrowest
  // columns need more.
  static ModelSlices Within(uint64_t budget, const Work& work, uint64_t queues,
                            bool has_gpus);

  // Whole blocks, in about equal shares if the queues have few each.
  uint64_t Size(const QueueLimits& limits) const;
  // The first slice of what is left.
  uint64_t Cut(Range next, const QueueLimits& limits) const;

  // On a GPU, a few of its scenarios are now and then made again on the CPU.
  Turns Begin(Range slice, Queue& queue, UseResults use) const;

  Work work;
  uint64_t at_once = 1;     // How many slices may have begun, and not ended.
  uint64_t bytes_each = 0;  // Without a GPU's copy of the tables.
  uint64_t bytes = 0;       // Of them all, with those.
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_MODELS_SLICES_H_
