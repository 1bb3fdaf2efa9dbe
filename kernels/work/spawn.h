// Sequences that are derived from another, and independent of it.
#ifndef GAMMAD_KERNELS_WORK_SPAWN_H_
#define GAMMAD_KERNELS_WORK_SPAWN_H_

#include <cstdint>

namespace gammad {

struct SeedAndStream {
  uint64_t seed;
  uint64_t stream;
};

// The sequence of the generator that is spawned at this index.
SeedAndStream SpawnedAt(SeedAndStream parent, uint64_t index);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_SPAWN_H_
