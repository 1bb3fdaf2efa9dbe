// The binary tree over the index in which moments are merged. Its shape depends
// on the indices alone, so the result does not depend on who computed what.
#ifndef GAMMAD_KERNELS_SUMMARIES_SUBTREES_H_
#define GAMMAD_KERNELS_SUMMARIES_SUBTREES_H_

#include <cstdint>

#include "gammad/results.h"
#include "kernels/work/kernel_job.h"

namespace gammad {

bool SameBits(const MomentSums& a, const MomentSums& b);

// How many of the `count` samples from `offset` on are in the first subtree of
// their range, where none may have more than `max_blocks`.
uint64_t FirstSubtreeCount(uint64_t offset, uint64_t count,
                           uint64_t max_blocks);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_SUMMARIES_SUBTREES_H_
