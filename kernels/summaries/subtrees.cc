#include "kernels/summaries/subtrees.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

uint64_t End(const Subtree& node) { return node.offset + node.sums.count; }

uint64_t BlocksOf(uint64_t offset, uint64_t count) {
  return BlockCount(SliceOf(KernelJob{}, offset, count));
}

bool IsSubtree(uint64_t offset, uint64_t count) {
  return count != 0 && offset < kIndexLimit && count <= kIndexLimit - offset &&
         FirstSubtreeCount(offset, count, kIndexLimit) == count;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the tree.
MomentSums Fold(std::span<const Subtree> nodes) {
  if (nodes.size() == 1) return nodes.front().sums;
  // The highest bit in which the ends differ divides the common ancestor.
  const uint64_t bit =
      std::bit_floor(nodes.front().offset ^ nodes.back().offset);
  const auto right = std::ranges::partition_point(
      nodes, [bit](const Subtree& node) { return (node.offset & bit) == 0; });
  return cpu::Merge(Fold({nodes.begin(), right}), Fold({right, nodes.end()}));
}

}  // namespace

bool SameBits(const MomentSums& a, const MomentSums& b) {
  using Words = std::array<uint64_t, sizeof(MomentSums) / sizeof(uint64_t)>;
  return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
}

uint64_t FirstSubtreeCount(uint64_t offset, uint64_t count,
                           uint64_t max_blocks) {
  const uint64_t first = offset / kBlockSize;
  const uint64_t fits =
      std::bit_floor(std::min(BlocksOf(offset, count), max_blocks));
  const uint64_t blocks = uint64_t{1} << std::countr_zero(first | fits);
  return std::min(count, (first + blocks) * kBlockSize - offset);
}

absl::Status MomentsState::Append(const Subtree& node) {
  if (!IsSubtree(node.offset, node.sums.count)) {
    return absl::InvalidArgumentError(
        absl::StrCat(node.sums.count, " samples at offset ", node.offset,
                     " are not a node of the moments' tree"));
  }
  if (!subtrees_.empty() &&
      (node.offset != End(subtrees_.back()) || node.offset % kBlockSize != 0)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "one state ends at ", End(subtrees_.back()), " and the next begins at ",
        node.offset, "; they must meet, at a multiple of ", kBlockSize));
  }
  Subtree last = node;
  while (!subtrees_.empty()) {
    const Subtree& left = subtrees_.back();
    if (!IsSubtree(left.offset, End(last) - left.offset)) break;
    last = {left.offset, cpu::Merge(left.sums, last.sums)};
    subtrees_.pop_back();
  }
  subtrees_.push_back(last);
  return absl::OkStatus();
}

absl::Status MomentsState::Append(const MomentsState& next) {
  for (const Subtree& node : next.subtrees())
    GAMMAD_RETURN_IF_ERROR(Append(node));
  return absl::OkStatus();
}

MomentSums MomentsState::Root() const {
  return subtrees_.empty() ? MomentSums{} : Fold(subtrees_);
}

}  // namespace gammad
