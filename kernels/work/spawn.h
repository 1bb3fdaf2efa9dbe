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

// The same for a model's draw of that number, and then for each value of the
// variables of the loops around it.
SeedAndStream OfModelAt(SeedAndStream parent, int64_t number);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_SPAWN_H_
