#include "kernels/tree.h"

#include <algorithm>
#include <bit>
#include <span>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/spec.h"

namespace gammad {
namespace {

uint64_t End(const Node& node) { return node.offset + node.summary.count; }

uint64_t BlocksOf(uint64_t offset, uint64_t count) {
  return BlockCount(SliceOf(KernelJob{}, offset, count));
}

bool IsNode(uint64_t offset, uint64_t count) {
  return count != 0 && offset < kIndexLimit && count <= kIndexLimit - offset &&
         FirstNodeCount(offset, count, kIndexLimit) == count;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the tree.
Summary Fold(std::span<const Node> nodes) {
  if (nodes.size() == 1) return nodes.front().summary;
  // The highest bit in which the ends differ divides the common ancestor.
  const uint64_t bit =
      std::bit_floor(nodes.front().offset ^ nodes.back().offset);
  const auto right = std::ranges::partition_point(
      nodes, [bit](const Node& node) { return (node.offset & bit) == 0; });
  return cpu::Merge(Fold({nodes.begin(), right}), Fold({right, nodes.end()}));
}

}  // namespace

bool SameBits(const Summary& a, const Summary& b) {
  using Words = std::array<uint64_t, sizeof(Summary) / sizeof(uint64_t)>;
  return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
}

uint64_t FirstNodeCount(uint64_t offset, uint64_t count, uint64_t max_blocks) {
  const uint64_t first = offset / kBlockSize;
  const uint64_t fits =
      std::bit_floor(std::min(BlocksOf(offset, count), max_blocks));
  const uint64_t blocks = uint64_t{1} << std::countr_zero(first | fits);
  return std::min(count, (first + blocks) * kBlockSize - offset);
}

absl::Status MomentsState::Append(const Node& node) {
  if (!IsNode(node.offset, node.summary.count)) {
    return absl::InvalidArgumentError(
        absl::StrCat(node.summary.count, " samples at offset ", node.offset,
                     " are not a node of the moments' tree"));
  }
  if (!nodes_.empty() &&
      (node.offset != End(nodes_.back()) || node.offset % kBlockSize != 0)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "one state ends at ", End(nodes_.back()), " and the next begins at ",
        node.offset, "; they must meet, at a multiple of ", kBlockSize));
  }
  Node last = node;
  while (!nodes_.empty()) {
    const Node& left = nodes_.back();
    if (!IsNode(left.offset, End(last) - left.offset)) break;
    last = {left.offset, cpu::Merge(left.summary, last.summary)};
    nodes_.pop_back();
  }
  nodes_.push_back(last);
  return absl::OkStatus();
}

absl::Status MomentsState::Append(const MomentsState& next) {
  for (const Node& node : next.nodes()) GAMMAD_RETURN_IF_ERROR(Append(node));
  return absl::OkStatus();
}

Summary MomentsState::Root() const {
  return nodes_.empty() ? Summary{} : Fold(nodes_);
}

}  // namespace gammad
