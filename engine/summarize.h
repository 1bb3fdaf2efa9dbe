#ifndef GAMMAD_ENGINE_SUMMARIZE_H_
#define GAMMAD_ENGINE_SUMMARIZE_H_

#include "absl/status/statusor.h"
#include "engine/device.h"
#include "kernels/tree.h"

namespace gammad {

// The moments' state of any range. A queue reduces one node of the tree at a
// time, so this cuts the range into the largest nodes that the queue takes.
absl::StatusOr<MomentsState> Summarize(Queue& queue, const KernelJob& job);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SUMMARIZE_H_
