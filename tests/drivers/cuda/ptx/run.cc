#include "tests/drivers/cuda/ptx/run.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers::ptx {
namespace {

// Steers a warp's lanes through the basic blocks. Those that are furthest back
// go first, so that lanes which have parted catch up and join again.
class WarpRunner {
 public:
  WarpRunner(LaunchState& launch, uint32_t index, Register* registers)
      : program_(launch.program), warp_{launch, index, registers} {
    const uint32_t lanes = launch.grid.threads - index * kLanes;
    lanes_ = lanes >= kLanes ? kAllLanes : kLaneBits[lanes] - 1;
    if (!program_.local_regions.empty())
      warp_.local.resize(kLanes * program_.local_regions.back().end());
    for (const auto [slot, width, bits] : program_.constants) {
      if (width == Width::kWide) {
        std::ranges::fill(registers[slot].wide, bits);
      } else {
        std::ranges::fill(registers[slot].narrow, static_cast<uint32_t>(bits));
      }
    }
  }

  void StartThreadBlock() {
    warp_.unwritten.assign(program_.slots, kAllLanes);
    for (const Constant& constant : program_.constants)
      warp_.unwritten[constant.slot] = 0;
    warp_.local_written.assign(warp_.local.size(), 0);
    paths_ = {{0, lanes_}};
  }

  // Runs to the next barrier, and returns its basic block or else kExit. If the
  // warp is at one already, it first passes that.
  uint32_t RunToBarrier() {
    if (AtBarrier()) RunPath(0);
    while (!paths_.empty() && !AtBarrier()) RunPath(NextPath());
    return paths_.empty() ? BasicBlock::kExit : paths_[0].block;
  }

  [[noreturn]] void FailAt(uint32_t block, absl::string_view why) const {
    warp_.Fail(program_.blocks[block].position, why);
  }

 private:
  // Lanes that are about to start the same basic block.
  struct Path {
    uint32_t block;
    LaneMask lanes;
  };

  Gather GatherOf(Path path) const {
    return program_.blocks[path.block].gather;
  }

  bool AtBarrier() const {
    return paths_[0].lanes == lanes_ &&
           GatherOf(paths_[0]) == Gather::kThreadBlock;
  }

  size_t NextPath() const {
    for (size_t i = paths_.size(); i-- != 0;) {
      if (GatherOf(paths_[i]) == Gather::kNobody ||
          paths_[i].lanes == kAllLanes) {
        return i;
      }
    }
    const Path stuck = paths_.back();
    FailAt(stuck.block, absl::StrCat("lane ", std::countr_one(stuck.lanes),
                                     " does not get here with the others"));
  }

  void RunPath(size_t index) {
    const auto [at, lanes] = paths_[index];
    paths_.erase(paths_.begin() + static_cast<ptrdiff_t>(index));
    const BasicBlock& block = program_.blocks[at];
    warp_.active = lanes;
    for (const Instruction& instruction :
         std::span(program_.instructions)
             .subspan(block.begin, block.end - block.begin)) {
      instruction.run(instruction, warp_);
    }
    LaneMask taken = 0;
    if (block.branches) {
      warp_.RequireWritten(block.branch_position, block.condition, "a branch");
      taken = lanes & warp_.registers[block.condition].Holds();
    }
    Send(block.taken, taken);
    Send(block.next, lanes & ~taken);
  }

  void Send(uint32_t block, LaneMask lanes) {
    if (lanes == 0 || block == BasicBlock::kExit) return;
    auto place = paths_.end();
    while (place != paths_.begin() && place[-1].block <= block) --place;
    if (place != paths_.end() && place->block == block) {
      place->lanes |= lanes;
    } else {
      paths_.insert(place, {block, lanes});
    }
  }

  const Program& program_;
  Warp warp_;
  LaneMask lanes_;
  std::vector<Path> paths_;  // By descending block.
};

void RunThreadBlock(LaunchState& launch, std::vector<WarpRunner>& warps) {
  launch.shared.StartThreadBlock();
  for (WarpRunner& warp : warps) warp.StartThreadBlock();
  std::vector<size_t> order(warps.size());
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand random(launch.block + 1);
  for (;;) {
    std::ranges::shuffle(order, random);
    std::optional<uint32_t> barrier;
    for (const size_t index : order) {
      const uint32_t reached = warps[index].RunToBarrier();
      if (barrier && reached != *barrier) {
        warps[index].FailAt(std::min(reached, *barrier),
                            "only some warps reach this barrier");
      }
      barrier = reached;
    }
    if (barrier == BasicBlock::kExit) return;
    launch.shared.SyncThreads();
  }
}

void BindArguments(std::span<const Argument> arguments, LaunchState& launch) {
  const Program& program = launch.program;
  if (arguments.size() != program.parameters.size())
    Misuse(program.name, " was given ", arguments.size(), " arguments");
  launch.readable = program.global_regions;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    const Region place = program.parameter_regions[i];
    if (argument.bytes.size() != place.size) {
      Misuse(program.name, " was given ", argument.bytes.size(),
             " bytes for an argument of ", place.size);
    }
    launch.arguments.resize(place.end());
    std::ranges::copy(argument.bytes, &launch.arguments[place.begin]);
    const Region memory = {std::bit_cast<uint64_t>(argument.memory.data()),
                           argument.memory.size()};
    launch.readable.push_back(memory);
    launch.writable.push_back(memory);
  }
}

}  // namespace

void Run(const Program& program, const Grid& grid,
         std::span<const Argument> arguments) {
  const uint32_t count = (grid.threads + kLanes - 1) / kLanes;
  LaunchState launch = {
      program, grid,
      SharedMemory(grid.shared_bytes, program.shared_grain, count)};
  BindArguments(arguments, launch);

  // Kept, because fresh pages would cost a small launch more than its work.
  thread_local std::vector<Register> registers;
  registers.resize(std::max(registers.size(), count * program.slots));
  std::vector<WarpRunner> warps;
  warps.reserve(count);
  for (uint32_t i = 0; i < count; ++i)
    warps.emplace_back(launch, i, registers.data() + i * program.slots);

  // Last to first, because CUDA promises no order.
  for (launch.block = grid.blocks; launch.block-- != 0;)
    RunThreadBlock(launch, warps);
}

}  // namespace gammad::drivers::ptx
