#include "tests/drivers/cuda/ptx/collectives.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "absl/strings/strip.h"
#include "tests/drivers/cuda/ptx/lanewise.h"
#include "tests/drivers/cuda/ptx/warp.h"

namespace gammad::drivers::ptx {
namespace {

void Broadcast(const Instruction& instruction, Warp& warp, uint32_t value) {
  std::ranges::fill(warp.registers[instruction.result].narrow, value);
  warp.unwritten[instruction.result] = 0;
}

enum class Direction { kUp, kDown, kButterfly, kIndex };

// The lane that `lane` reads, or -1 if that is out of range. `bounds` has the
// bits that number a segment, above those of the limit within one.
int SourceLane(Direction direction, int lane, int operand, int bounds) {
  const int segment_bits = bounds >> 8 & 31;
  const int first = lane & segment_bits;
  const int limit = first | (bounds & 31 & ~segment_bits);
  if (direction == Direction::kUp)
    return lane - operand >= limit ? lane - operand : -1;
  const int source = direction == Direction::kDown ? lane + operand
                     : direction == Direction::kButterfly
                         ? lane ^ operand
                         : first | (operand & ~segment_bits);
  return source <= limit ? source : -1;
}

template <Direction kDirection, bool kGivesInRange>
void Shuffle(const Instruction& instruction, Warp& warp) {
  const auto [value, operand, bounds, unused] = instruction.inputs;
  for (const Slot slot : {operand, bounds})
    warp.RequireWritten(instruction.position, slot, "a shuffle's lane");
  Register* const registers = warp.registers;
  uint32_t* const result = registers[instruction.result].narrow;
  LaneMask unwritten = 0;
  for (int lane = 0; lane < static_cast<int>(kLanes); ++lane) {
    const int source =
        SourceLane(kDirection, lane, registers[operand].narrow[lane] & 31,
                   registers[bounds].narrow[lane] & 0xFFFF);
    if constexpr (kGivesInRange) {
      result[lane] = ToLane(source >= 0);
    } else {
      const int from = source >= 0 ? source : lane;
      result[lane] = registers[value].narrow[from];
      unwritten |= (warp.unwritten[value] >> from & 1) << lane;
    }
  }
  warp.unwritten[instruction.result] = unwritten;
}

template <Direction kDirection>
Operation ShuffleOf(bool in_range) {
  return {in_range ? Shuffle<kDirection, true> : Shuffle<kDirection, false>,
          in_range ? Width::kPredicate : Width::kNarrow,
          {Width::kNarrow, Width::kNarrow, Width::kNarrow}};
}

uint32_t AnyOf(const Register& lanes) { return ToLane(lanes.Holds() != 0); }
uint32_t AllOf(const Register& lanes) {
  return ToLane(lanes.Holds() == kAllLanes);
}
uint32_t BallotOf(const Register& lanes) { return lanes.Holds(); }
uint32_t LeastOf(const Register& lanes) {
  return std::ranges::min(lanes.narrow);
}

template <uint32_t (*kCombine)(const Register&)>
void Reduce(const Instruction& instruction, Warp& warp) {
  const Slot input = instruction.inputs[0];
  warp.RequireWritten(instruction.position, input, "a vote or reduction");
  Broadcast(instruction, warp, kCombine(warp.registers[input]));
}

void ThreadIndex(const Instruction& instruction, Warp& warp) {
  std::iota(warp.registers[instruction.result].narrow,
            warp.registers[instruction.result].narrow + kLanes,
            warp.index * kLanes);
  warp.unwritten[instruction.result] = 0;
}

void BlockIndex(const Instruction& instruction, Warp& warp) {
  Broadcast(instruction, warp, warp.launch.block);
}

template <uint32_t Grid::*kCount>
void GridSize(const Instruction& instruction, Warp& warp) {
  Broadcast(instruction, warp, warp.launch.grid.*kCount);
}

}  // namespace

std::optional<Operation> FindCollective(absl::string_view opcode) {
  constexpr Width kPredicate = Width::kPredicate;
  constexpr Width kNarrow = Width::kNarrow;
  if (opcode == "vote.sync.any.pred")
    return {{Reduce<AnyOf>, kPredicate, {kPredicate}}};
  if (opcode == "vote.sync.all.pred")
    return {{Reduce<AllOf>, kPredicate, {kPredicate}}};
  if (opcode == "vote.sync.ballot.b32")
    return {{Reduce<BallotOf>, kNarrow, {kPredicate}}};
  if (opcode == "redux.sync.min.u32")
    return {{Reduce<LeastOf>, kNarrow, {kNarrow}}};
  const bool in_range = absl::ConsumeSuffix(&opcode, " in range");
  if (opcode == "shfl.sync.up.b32") return ShuffleOf<Direction::kUp>(in_range);
  if (opcode == "shfl.sync.down.b32")
    return ShuffleOf<Direction::kDown>(in_range);
  if (opcode == "shfl.sync.bfly.b32")
    return ShuffleOf<Direction::kButterfly>(in_range);
  if (opcode == "shfl.sync.idx.b32")
    return ShuffleOf<Direction::kIndex>(in_range);
  return std::nullopt;
}

void RequireFullMask(const Instruction& instruction, Warp& warp) {
  const Slot mask = instruction.inputs[0];
  warp.RequireWritten(instruction.position, mask, "a mask");
  LaneMask named = kAllLanes;
  for (const LaneMask own : warp.registers[mask].narrow) named &= own;
  if (named != kAllLanes)
    warp.Fail(instruction.position, "the mask leaves out some lanes");
}

void SyncWarp(const Instruction& /*instruction*/, Warp& warp) {
  warp.launch.shared.SyncWarp(warp.index);
}

Handler FindSpecialRegister(absl::string_view name) {
  if (name == "%tid.x") return ThreadIndex;
  if (name == "%ctaid.x") return BlockIndex;
  if (name == "%ntid.x") return GridSize<&Grid::threads>;
  if (name == "%nctaid.x") return GridSize<&Grid::blocks>;
  return nullptr;
}

}  // namespace gammad::drivers::ptx
