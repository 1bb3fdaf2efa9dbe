// Assembles a Program's code from values, labels and branches.
//
// Within a basic block, a register of the PTX is only a name for a value, so a
// move costs nothing. Only a register that some block reads before writing it
// gets a slot to itself. The thousands of others share a few, which stay in the
// CPU's nearest cache.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_BUILDER_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_BUILDER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "tests/drivers/cuda/ptx/program.h"

namespace gammad::drivers::ptx {

class Builder {
 public:
  // A constant, a register, or a result. A result is of no use once a method
  // below has ended its basic block.
  using Value = uint32_t;
  using Label = uint32_t;

  Builder();

  // Where in the PTX that which follows comes from.
  void set_position(uint32_t position) { position_ = position; }

  // Returns the first of `count`, which are consecutive.
  Value NewRegisters(Width width, uint32_t count);
  Value ConstantOf(Width width, uint64_t bits);
  Width WidthOf(Value value) const { return values_[value].width; }

  Value Read(Value reg);
  void Write(Value reg, Value value);

  // Appends an instruction, and returns its result.
  Value Emit(Handler run, Width result, std::span<const Value> inputs,
             int32_t offset = 0, uint16_t alignment = 1);

  Label NewLabel();
  bool IsPlaced(Label label) const { return labels_[label].has_value(); }
  // Stands for the kernel's end.
  static constexpr Label kExit = 0;

  // Each of these ends a basic block and starts another.
  void Place(Label label);
  void Jump(Label label);
  void Branch(Value condition, bool negated, Label label);
  void Await(Gather gather);

  // Sets the program's code, constants and slots. Every label has been placed.
  void Finish(Program& program) &&;

 private:
  enum class Kind : uint8_t { kConstant, kRegister, kResult };

  struct ValueInfo {
    Kind kind;
    Width width;
    // For a register: whether any block reads what it had at the block's start,
    // and what it stands for now, if this block has written it.
    bool carried = false;
    std::optional<Value> now = std::nullopt;
    // For a result: how many uses have yet to be given their slots.
    uint32_t uses = 0;
    std::optional<Slot> slot = std::nullopt;
  };

  struct Step {
    Instruction instruction;  // Without its slots.
    Value result;
    std::array<Value, 4> inputs;
    uint32_t input_count;
  };

  struct Draft {
    BasicBlock block;  // With labels for its targets.
    std::vector<Step> steps = {};
    Value condition = 0;
  };

  void Append(Handler run, Value result, std::span<const Value> inputs);
  Value Detach(Value value);
  void EndBlock(Label next);

  Slot SlotOf(Value value, Program& program);
  void Release(Value value);
  void Assemble(Draft& draft, Program& program);
  uint32_t BlockAt(Label label, const Program& program) const;

  uint32_t position_ = 0;
  std::vector<ValueInfo> values_;
  absl::flat_hash_map<std::pair<Width, uint64_t>, Value> constants_;
  std::vector<Value> written_;  // The registers that this block has written.
  std::vector<std::optional<uint32_t>> labels_;
  std::vector<Draft> drafts_;
  std::vector<Slot> free_slots_;
};

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_BUILDER_H_
