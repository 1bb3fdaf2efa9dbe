#include "kernels/work/spawn.h"

#include "kernels/arithmetic/constants.h"
#include "kernels/work/kernel_job.h"

namespace gammad {
namespace {

// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
// clang-format on

SeedAndStream Derived(SeedAndStream parent, uint64_t index, uint32_t draw) {
  const Words words =
      Draw(KeysOf(parent.seed, parent.stream), Low(index), High(index), draw);
  return {words.first, words.second};
}

}  // namespace

SeedAndStream SpawnedAt(SeedAndStream parent, uint64_t index) {
  return Derived(parent, index, kSpawnDraw);
}

SeedAndStream OfModelAt(SeedAndStream parent, int64_t number) {
  return Derived(parent, static_cast<uint64_t>(number) << 8 >> 8, kModelDraw);
}

}  // namespace gammad
