// The binary tree over the index in which moments are merged. Its shape depends
// on the indices alone, so the result does not depend on who computed what.
#ifndef GAMMAD_KERNELS_TREE_H_
#define GAMMAD_KERNELS_TREE_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "kernels/job.h"

namespace gammad {

// The samples from `offset` on that a summary describes. Their blocks are a
// power of two in number, and aligned to it.
struct Node {
  uint64_t offset;
  Summary summary;
};

bool SameBits(const Summary& a, const Summary& b);

// How many of the `count` samples from `offset` on are in the first node of
// their range, where no node may have more than `max_blocks`.
uint64_t FirstNodeCount(uint64_t offset, uint64_t count, uint64_t max_blocks);

// The mergeable state of a range: its largest nodes, in order. There are at
// most two for each level of the tree.
class MomentsState {
 public:
  // Extends the range, which must end where the node begins, between blocks.
  absl::Status Append(const Node& node);
  absl::Status Append(const MomentsState& next);

  const std::vector<Node>& nodes() const { return nodes_; }

  // The summary of the whole range, with count 0 if it is empty.
  Summary Root() const;

 private:
  std::vector<Node> nodes_;
};

}  // namespace gammad

#endif  // GAMMAD_KERNELS_TREE_H_
