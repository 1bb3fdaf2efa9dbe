// What an instruction works on: a wave's registers, and its launch's memory.
#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_WAVE_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_WAVE_H_

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/shared_memory.h"
#include "tests/drivers/hip/cdna/program.h"

namespace gammad::drivers::cdna {

template <typename T>
using Lanes = std::array<T, kLanes>;

template <typename Body>
void ForEachLane(uint64_t lanes, Body body) {
  for (; lanes != 0; lanes &= lanes - 1) body(std::countr_zero(lanes));
}

// What the waves of a launch have in common.
struct LaunchState {
  const Program& program;
  SharedMemory local;
  std::vector<std::span<const std::byte>> readable = {};  // Of global memory.
  std::vector<std::span<const std::byte>> writable = {};
};

struct Wave {
  enum class State { kRunning, kAtBarrier, kEnded };

  [[noreturn]] void Fail(const Instruction& instruction,
                         absl::string_view why) const {
    Misuse(launch.program.name, ", wave ", index, ", `", instruction.text,
           "`: ", why);
  }

  uint64_t Pair(uint16_t first) const {
    return uint64_t{scalars[first + 1]} << 32 | scalars[first];
  }
  void SetPair(uint16_t first, uint64_t bits) {
    scalars[first] = static_cast<uint32_t>(bits);
    scalars[first + 1] = bits >> 32;
  }
  uint64_t exec() const { return Pair(kExec); }

  // Of a constant or a scalar register. T is an integer.
  template <typename T>
  T Scalar(const Operand& from) const {
    const bool constant = from.kind == Operand::Kind::kConstant;
    if constexpr (sizeof(T) == 8) {
      return constant ? from.as_integer : Pair(from.first);
    } else {
      return static_cast<T>(constant ? from.as_word : scalars[from.first]);
    }
  }

  LaunchState& launch;
  uint16_t index;            // In its group.
  Lanes<uint32_t>* vectors;  // 512 of them.
  std::array<uint32_t, 128> scalars = {};
  bool condition = false;  // SCC.
  uint32_t next = 0;       // Instruction.
  State state = State::kRunning;
};

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_WAVE_H_
