// A kernel for AMD's gfx90a or gfx942, decoded once into the form that runs.
#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_PROGRAM_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_PROGRAM_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tests/drivers/common/commands.h"

namespace gammad::drivers::cdna {

inline constexpr uint32_t kLanes = 64;

// Scalar registers with names, by the instruction set's numbers.
inline constexpr uint16_t kVcc = 106;
inline constexpr uint16_t kM0 = 124;
inline constexpr uint16_t kExec = 126;

struct Instruction;
struct Wave;

// Executes one instruction for a whole wave.
using Handler = void (*)(const Instruction&, Wave&);

struct Operand {
  enum class Kind : uint8_t { kAbsent, kConstant, kScalar, kVector };

  Kind kind = Kind::kAbsent;
  uint16_t first = 0;  // Register. The accumulators follow the 256 others.
  uint16_t count = 0;
  bool absolute = false;
  bool negated = false;
  // The part of a register that is read, and whether it has a sign.
  uint8_t shift = 0;
  uint8_t width = 32;
  bool extends_sign = false;
  // A constant's bits depend on the type that it is read as.
  uint32_t as_word = 0;
  uint64_t as_integer = 0;
  uint64_t as_double = 0;
};

struct Instruction {
  Handler run = nullptr;
  std::array<Operand, 5> operands;      // Results first, as they are written.
  std::array<int32_t, 2> offsets = {};  // Of addresses, or a branch's target.
  // With DPP, the lane from which each reads its first source, or -1.
  std::vector<int8_t> sources;
  uint64_t enabled = ~uint64_t{0};  // The lanes that DPP lets write.
  uint64_t next_address = 0;
  std::string text;
};

struct Program {
  std::string name;
  std::vector<Instruction> instructions;
  std::span<const std::byte> segments;  // The code object, as it is loaded.

  std::vector<Parameter> parameters;
  std::vector<uint32_t> parameter_offsets;
  std::map<std::string, uint32_t> hidden_offsets;  // By kind.
  uint32_t argument_bytes = 0;

  uint32_t threads = 0;
  uint32_t local_bytes = 0;
  uint32_t vector_registers = 0;  // With the accumulators.
  // The scalar registers that a wave starts with.
  uint16_t arguments_register = 0;
  uint16_t group_register = 0;
};

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_PROGRAM_H_
