#include "kernels/work/spawn.h"

#include "kernels/arithmetic/constants.h"
#include "kernels/work/kernel_job.h"

namespace gammad {
namespace {

// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
// clang-format on

}  // namespace

SeedAndStream SpawnedAt(SeedAndStream parent, uint64_t index) {
  const Words words = Draw(KeysOf(parent.seed, parent.stream), Low(index),
                           High(index), kSpawnDraw);
  return {words.first, words.second};
}

}  // namespace gammad
