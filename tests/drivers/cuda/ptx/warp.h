// What an instruction works on: a warp's registers, and its launch's memory.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_WARP_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_WARP_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "tests/drivers/common/shared_memory.h"
#include "tests/drivers/cuda/ptx/program.h"

namespace gammad::drivers::ptx {

inline constexpr uint32_t kLanes = 32;

// A bit for each lane.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = UINT32_MAX;

// A table, because compilers vectorize loads more readily than shifts.
inline constexpr std::array<LaneMask, kLanes> kLaneBits = [] {
  std::array<LaneMask, kLanes> bits = {};
  for (uint32_t lane = 0; lane < kLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

template <typename Body>
void ForEachLane(LaneMask lanes, Body body) {
  for (; lanes != 0; lanes &= lanes - 1) body(std::countr_zero(lanes));
}

union alignas(64) Register {
  // The lanes in which a predicate holds.
  LaneMask Holds() const {
    LaneMask lanes = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      lanes |= narrow[lane] & kLaneBits[lane];
    return lanes;
  }

  // The lanes, as they keep a T.
  template <typename T>
  auto* For() {
    if constexpr (sizeof(T) == 8) {
      return wide;
    } else {
      return narrow;
    }
  }

  uint32_t narrow[kLanes];
  uint64_t wide[kLanes];
};

struct Grid {
  uint32_t blocks;
  uint32_t threads;
  uint32_t shared_bytes;
};

// What the warps of a launch have in common.
struct LaunchState {
  const Program& program;
  Grid grid;
  SharedMemory shared;
  std::vector<std::byte> arguments = {};
  std::vector<Region> readable = {};  // Of global memory.
  std::vector<Region> writable = {};
  uint32_t block = 0;
};

struct Warp {
  // Ends the process, naming the line at `position` and the warp.
  [[noreturn]] void Fail(uint32_t position, absl::string_view why) const;

  // Fails if an active lane of `slot`, which serves as `use`, is unwritten.
  void RequireWritten(uint32_t position, Slot slot, const char* use) const {
    if ((unwritten[slot] & active) != 0) FailUnwritten(position, use);
  }
  [[noreturn]] void FailUnwritten(uint32_t position, const char* use) const;

  LaunchState& launch;
  uint32_t index;  // In its thread block.
  Register* registers;
  // By slot, the lanes that depend on something that was never written.
  // Compilers compute with such values on purpose, so only using one is wrong.
  std::vector<LaneMask> unwritten = {};
  LaneMask active = 0;
  // Each lane's local memory in turn, and which of its bytes are written.
  std::vector<std::byte> local = {};
  std::vector<uint8_t> local_written = {};
};

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_WARP_H_
