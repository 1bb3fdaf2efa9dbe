#include "tests/drivers/cuda/ptx/builder.h"

#include <algorithm>
#include <limits>

#include "tests/drivers/common/misuse.h"
#include "tests/drivers/cuda/ptx/arithmetic.h"

namespace gammad::drivers::ptx {

Builder::Builder() : labels_{BasicBlock::kExit}, drafts_(1) {}

Builder::Value Builder::NewRegisters(Width width, uint32_t count) {
  values_.insert(values_.end(), count, {Kind::kRegister, width});
  return values_.size() - count;
}

Builder::Value Builder::ConstantOf(Width width, uint64_t bits) {
  if (width == Width::kPredicate && bits != 0) bits = UINT32_MAX;
  const auto [found, is_new] =
      constants_.try_emplace({width, bits}, values_.size());
  if (is_new) values_.push_back({Kind::kConstant, width});
  return found->second;
}

Builder::Value Builder::Read(Value reg) {
  ValueInfo& info = values_[reg];
  if (!info.now) info.carried = true;
  return info.now.value_or(reg);
}

void Builder::Write(Value reg, Value value) {
  if (!values_[reg].now) written_.push_back(reg);
  values_[reg].now = value;
}

void Builder::Append(Handler run, Value result, std::span<const Value> inputs) {
  Step& step = drafts_.back().steps.emplace_back();
  step.instruction.run = run;
  step.instruction.position = position_;
  step.result = result;
  std::ranges::copy(inputs, step.inputs.begin());
  step.input_count = inputs.size();
}

Builder::Value Builder::Emit(Handler run, Width result,
                             std::span<const Value> inputs, int32_t offset,
                             uint16_t alignment) {
  const Value value = values_.size();
  values_.push_back({Kind::kResult, result});
  Append(run, value, inputs);
  Instruction& instruction = drafts_.back().steps.back().instruction;
  instruction.offset = offset;
  instruction.alignment = alignment;
  return value;
}

Builder::Label Builder::NewLabel() {
  labels_.emplace_back();
  return labels_.size() - 1;
}

// Copies a register's old value if the end of this block will overwrite it.
Builder::Value Builder::Detach(Value value) {
  if (!values_[value].now) return value;
  return Emit(CopyActiveLanes(WidthOf(value)), WidthOf(value), {&value, 1});
}

void Builder::EndBlock(Label next) {
  for (const Value reg : written_) {
    const Value value = Detach(*values_[reg].now);
    values_[reg].now = value;
  }
  for (const Value reg : written_) {
    const Value value = *std::exchange(values_[reg].now, std::nullopt);
    Append(CopyActiveLanes(WidthOf(reg)), reg, {&value, 1});
  }
  written_.clear();
  drafts_.back().block.next = next;
  drafts_.emplace_back().block.position = position_;
}

void Builder::Place(Label label) {
  EndBlock(label);
  labels_[label] = drafts_.size() - 1;
}

void Builder::Jump(Label label) { EndBlock(label); }

void Builder::Branch(Value condition, bool negated, Label label) {
  const Label following = NewLabel();
  Draft& draft = drafts_.back();
  draft.condition = Detach(condition);
  draft.block.branches = true;
  draft.block.branch_position = position_;
  draft.block.taken = negated ? following : label;
  EndBlock(negated ? label : following);
  labels_[following] = drafts_.size() - 1;
}

void Builder::Await(Gather gather) {
  Place(NewLabel());
  drafts_.back().block.gather = gather;
}

Slot Builder::SlotOf(Value value, Program& program) {
  ValueInfo& info = values_[value];
  if (info.slot) return *info.slot;
  if (info.kind == Kind::kResult && !free_slots_.empty()) {
    info.slot = free_slots_.back();
    free_slots_.pop_back();
  } else if (program.slots > std::numeric_limits<Slot>::max()) {
    Misuse(program.name, " has too many registers");
  } else {
    info.slot = program.slots++;
  }
  return *info.slot;
}

void Builder::Release(Value value) {
  ValueInfo& info = values_[value];
  if (info.kind == Kind::kResult && --info.uses == 0)
    free_slots_.push_back(*info.slot);
}

void Builder::Assemble(Draft& draft, Program& program) {
  std::erase_if(draft.steps, [this](const Step& step) {
    const ValueInfo& result = values_[step.result];
    return result.kind == Kind::kRegister && !result.carried;
  });
  BasicBlock& block = program.blocks.emplace_back(draft.block);
  if (block.branches) ++values_[draft.condition].uses;
  for (const Step& step : draft.steps) {
    ++values_[step.result].uses;
    for (uint32_t i = 0; i < step.input_count; ++i)
      ++values_[step.inputs[i]].uses;
  }

  block.begin = program.instructions.size();
  for (const Step& step : draft.steps) {
    Instruction& instruction =
        program.instructions.emplace_back(step.instruction);
    // Before any input is released, so that the result overlaps none.
    instruction.result = SlotOf(step.result, program);
    for (uint32_t i = 0; i < step.input_count; ++i) {
      instruction.inputs[i] = SlotOf(step.inputs[i], program);
      Release(step.inputs[i]);
    }
    Release(step.result);
  }
  block.end = program.instructions.size();
  if (block.branches) {
    block.condition = SlotOf(draft.condition, program);
    Release(draft.condition);
  }
}

// Skips blocks that only jump, of which nvcc makes many. The limit is for a
// loop of nothing else.
uint32_t Builder::BlockAt(Label label, const Program& program) const {
  uint32_t at = *labels_[label];
  for (int hops = 0; hops < 8 && at != BasicBlock::kExit; ++hops) {
    const BasicBlock& block = program.blocks[at];
    if (block.begin != block.end || block.branches ||
        block.gather != Gather::kNobody) {
      break;
    }
    at = *labels_[drafts_[at].block.next];
  }
  return at;
}

void Builder::Finish(Program& program) && {
  EndBlock(kExit);
  drafts_.pop_back();
  for (Draft& draft : drafts_) Assemble(draft, program);
  for (BasicBlock& block : program.blocks) {
    block.next = BlockAt(block.next, program);
    if (block.branches) block.taken = BlockAt(block.taken, program);
  }
  for (const auto& [constant, value] : constants_) {
    if (const std::optional<Slot> slot = values_[value].slot)
      program.constants.push_back({*slot, constant.first, constant.second});
  }
}

}  // namespace gammad::drivers::ptx
