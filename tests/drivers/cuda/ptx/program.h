// A kernel, decoded once into the form that runs.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_PROGRAM_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_PROGRAM_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/drivers/common/commands.h"

namespace gammad::drivers::ptx {

struct Instruction;
struct Warp;

// Executes one instruction for a whole warp.
using Handler = void (*)(const Instruction&, Warp&);

// An index into a warp's registers.
using Slot = uint16_t;

// How a register keeps a lane. A narrow one has 32 bits, of which a smaller
// type reads the low ones. A predicate is narrow, with all bits alike.
enum class Width : uint8_t { kPredicate, kNarrow, kWide };

enum class Space : uint8_t { kGlobal, kConst, kParam, kLocal, kShared };

// Arithmetic works on all 32 lanes, active or not, which is what makes it fast.
// So its result is a temporary, which is never one of the inputs, and dies with
// its basic block. That block ends by copying the active lanes of whatever
// lives on.
struct Instruction {
  Handler run;
  Slot result;
  std::array<Slot, 4> inputs;
  uint16_t alignment;  // What an address must be a multiple of.
  int32_t offset;      // Added to an address.
  uint32_t position;   // In the PTX.
};

// Who must have arrived before a basic block starts.
enum class Gather : uint8_t { kNobody, kWarp, kThreadBlock };

struct BasicBlock {
  static constexpr uint32_t kExit = UINT32_MAX;

  uint32_t begin = 0;
  uint32_t end = 0;
  Gather gather = Gather::kNobody;
  uint32_t position = 0;
  // Lanes go on to `next`, or to `taken` if their `condition` holds.
  bool branches = false;
  Slot condition = 0;
  uint32_t taken = kExit;
  uint32_t next = kExit;
  uint32_t branch_position = 0;
};

struct Constant {
  Slot slot;
  Width width;
  uint64_t bits;
};

// Addresses that belong to one allocation, variable or parameter.
struct Region {
  bool Contains(uint64_t address, uint64_t bytes) const {
    return address - begin < size && bytes <= size - (address - begin);
  }
  uint64_t end() const { return begin + size; }

  uint64_t begin = 0;
  uint64_t size = 0;
};

struct Program {
  std::string name;
  std::string ptx;

  std::vector<Instruction> instructions;
  std::vector<BasicBlock> blocks;  // The first is the entry.
  std::vector<Constant> constants;
  size_t slots = 0;

  // PTX does not say which parameters are pointers. These are marked so if the
  // kernel plainly uses them as such.
  std::vector<Parameter> parameters;
  uint32_t most_threads = 1024;

  // Offsets into a launch's arguments, and into a thread's local memory.
  std::vector<Region> parameter_regions;
  std::vector<Region> local_regions;
  // The module's variables, which are read-only, at the host's addresses.
  std::vector<Region> global_regions;
  std::vector<Region> const_regions;
  std::vector<std::vector<std::byte>> variables;

  // The size of the smallest write to shared memory. No finer race can occur.
  uint32_t shared_grain = 8;
};

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_PROGRAM_H_
