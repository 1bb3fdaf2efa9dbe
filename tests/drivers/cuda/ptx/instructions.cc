#include "tests/drivers/cuda/ptx/instructions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "tests/drivers/cuda/ptx/accesses.h"
#include "tests/drivers/cuda/ptx/collectives.h"

namespace gammad::drivers::ptx {

void InstructionDecoder::Decode(absl::string_view opcode) {
  if (const Operation* const operation = FindOperation(opcode)) {
    DecodeArithmetic(*operation, absl::StartsWith(opcode, "cvt."));
  } else if (absl::StartsWith(opcode, "mov.")) {
    DecodeMove(opcode);
  } else if (opcode == "cvta.to.global.u64") {
    DecodeToGlobal();
  } else if (const auto collective = FindCollective(opcode)) {
    DecodeCollective(opcode, *collective);
  } else if (opcode == "bar.warp.sync") {
    builder_.Await(Gather::kWarp);
    TakeMask();
    builder_.Emit(SyncWarp, Width::kNarrow, {});
  } else if (opcode == "bar.sync") {
    tokens_.Expect("0");
    builder_.Await(Gather::kThreadBlock);
  } else if (absl::EndsWith(opcode, ".ftz.f32") ||
             opcode == "cvt.ftz.f64.f32") {
    DecodeFlushing(opcode);
  } else if (absl::ConsumePrefix(&opcode, "ld")) {
    DecodeLoad(opcode);
  } else if (absl::ConsumePrefix(&opcode, "st")) {
    DecodeStore(opcode);
  } else if (absl::ConsumePrefix(&opcode, "atom")) {
    DecodeAtomic(opcode);
  } else {
    RefuseOpcode();
  }
}

void InstructionDecoder::RefuseOpcode() const {
  tokens_.Refuse("unknown instruction or modifier");
}

Builder::Value InstructionDecoder::Apply(absl::string_view opcode,
                                         std::span<const Value> inputs) {
  const Operation* const operation = FindOperation(opcode);
  if (operation == nullptr) RefuseOpcode();
  return builder_.Emit(operation->run, operation->result, inputs);
}

// Loads, stores and conversions may use a register larger than their type.
Builder::Value InstructionDecoder::Resize(Value value, Width width,
                                          bool is_signed) {
  const Width from = builder_.WidthOf(value);
  if (from == Width::kWide && width == Width::kNarrow)
    return Apply("cvt.u32.u64", {&value, 1});
  if (from == Width::kNarrow && width == Width::kWide)
    return Apply(is_signed ? "cvt.s64.s32" : "cvt.u64.u32", {&value, 1});
  return value;
}

Builder::Value InstructionDecoder::TakeRegister() {
  const std::optional<Value> reg = scopes_.FindRegister(tokens_.Take());
  if (!reg) tokens_.Refuse("unknown register");
  return *reg;
}

Builder::Value InstructionDecoder::TakeInput(Width width) {
  if (tokens_.AtNumber())
    return builder_.ConstantOf(width, tokens_.TakeNumber());
  const absl::string_view name = tokens_.Take();
  Value value = 0;
  if (const std::optional<Value> reg = scopes_.FindRegister(name)) {
    value = builder_.Read(*reg);
  } else if (const auto variable = scopes_.FindVariable(name)) {
    value = builder_.ConstantOf(width, variable->address);
  } else if (const Handler read = FindSpecialRegister(name)) {
    value = builder_.Emit(read, Width::kNarrow, {});
  } else {
    tokens_.Refuse("unknown operand");
  }
  if (builder_.WidthOf(value) != width)
    tokens_.Refuse("an operand of the wrong size");
  return value;
}

Builder::Value InstructionDecoder::TakeResized(Width width) {
  const std::optional<Value> reg = scopes_.FindRegister(tokens_.Peek());
  if (reg && builder_.WidthOf(*reg) == Width::kWide)
    return Resize(TakeInput(Width::kWide), width);
  return TakeInput(width);
}

std::vector<Builder::Value> InstructionDecoder::TakeInputs(
    const Operation& operation) {
  std::vector<Value> inputs;
  inputs.reserve(operation.inputs.size());
  for (const Width width : operation.inputs) {
    tokens_.Expect(",");
    inputs.push_back(TakeInput(width));
  }
  return inputs;
}

std::vector<Builder::Value> InstructionDecoder::TakeRegisters(uint32_t count) {
  if (count == 1) return {TakeRegister()};
  std::vector<Value> registers;
  for (uint32_t i = 0; i < count; ++i) {
    tokens_.Expect(i == 0 ? "{" : ",");
    registers.push_back(TakeRegister());
  }
  tokens_.Expect("}");
  return registers;
}

InstructionDecoder::Address InstructionDecoder::TakeAddress(Space space) {
  tokens_.Expect("[");
  const auto variable = scopes_.FindVariable(tokens_.Peek());
  // The parameters of a call are kept in local memory.
  if (variable && space == Space::kParam && variable->space == Space::kLocal)
    space = Space::kLocal;
  Address address = {
      space,
      TakeResized(space == Space::kShared ? Width::kNarrow : Width::kWide), 0,
      std::nullopt};
  if (variable && variable->space != space)
    tokens_.Refuse("a variable of another space");
  if (tokens_.Accept("+"))
    address.offset = static_cast<int32_t>(tokens_.TakeNumber());
  tokens_.Expect("]");
  if (variable && space == Space::kParam && address.offset == 0) {
    const std::vector<Region>& regions = program_.parameter_regions;
    address.parameter =
        std::ranges::find(regions, variable->address, &Region::begin) -
        regions.begin();
  }
  return address;
}

void InstructionDecoder::Assign(Value reg, Value value) {
  if (builder_.WidthOf(reg) != builder_.WidthOf(value))
    tokens_.Refuse("a result of the wrong size");
  builder_.Write(reg, value);
}

Space InstructionDecoder::ConsumeSpace(absl::string_view& modifiers) const {
  constexpr std::pair<absl::string_view, Space> kSpaces[] = {
      {".global", Space::kGlobal},
      {".const", Space::kConst},
      {".param", Space::kParam},
      {".local", Space::kLocal},
      {".shared", Space::kShared}};
  for (const auto& [name, space] : kSpaces) {
    if (absl::ConsumePrefix(&modifiers, name)) return space;
  }
  RefuseOpcode();
}

InstructionDecoder::Transfer InstructionDecoder::TransferOf(
    absl::string_view modifiers, bool is_load) const {
  const Space space = ConsumeSpace(modifiers);
  if (is_load && space == Space::kGlobal)
    absl::ConsumePrefix(&modifiers, ".nc");
  const uint32_t count = absl::ConsumePrefix(&modifiers, ".v2")   ? 2
                         : absl::ConsumePrefix(&modifiers, ".v4") ? 4
                                                                  : 1;
  const std::optional<Type> type = FindType(modifiers);
  if (!type || type->size == 0) RefuseOpcode();
  return {space, count, *type};
}

void InstructionDecoder::NoteWrite(Space space, uint32_t size) {
  if (space == Space::kShared)
    program_.shared_grain = std::min(program_.shared_grain, size);
}

void InstructionDecoder::DecodeArithmetic(const Operation& operation,
                                          bool is_conversion) {
  const Value reg = TakeRegister();
  std::vector<Value> inputs;
  if (is_conversion) {
    tokens_.Expect(",");
    inputs = {TakeResized(operation.inputs[0])};
  } else {
    inputs = TakeInputs(operation);
  }
  Assign(reg, builder_.Emit(operation.run, operation.result, inputs));
}

void InstructionDecoder::DecodeFlushing(absl::string_view opcode) {
  const Operation* const operation =
      FindOperation(absl::StrReplaceAll(opcode, {{".ftz", ""}}));
  if (operation == nullptr || absl::StartsWith(opcode, "selp")) RefuseOpcode();
  const auto flush = [this](Value value) {
    const bool is_f32 = builder_.WidthOf(value) == Width::kNarrow;
    return is_f32 ? Apply("flush f32", {&value, 1}) : value;
  };
  const Value reg = TakeRegister();
  std::vector<Value> inputs = TakeInputs(*operation);
  std::ranges::transform(inputs, inputs.begin(), flush);
  Assign(reg, flush(builder_.Emit(operation->run, operation->result, inputs)));
}

void InstructionDecoder::TakeMask() {
  builder_.Emit(RequireFullMask, Width::kNarrow,
                std::array{TakeInput(Width::kNarrow)});
}

void InstructionDecoder::DecodeCollective(absl::string_view opcode,
                                          const Operation& operation) {
  builder_.Await(Gather::kWarp);
  const Value reg = TakeRegister();
  std::optional<Value> in_range;
  if (tokens_.Accept("|")) in_range = TakeRegister();
  const std::vector<Value> inputs = TakeInputs(operation);
  tokens_.Expect(",");
  TakeMask();
  Assign(reg, builder_.Emit(operation.run, operation.result, inputs));
  if (!in_range) return;
  const auto second = FindCollective(absl::StrCat(opcode, " in range"));
  if (!second) RefuseOpcode();
  Assign(*in_range, builder_.Emit(second->run, second->result, inputs));
}

void InstructionDecoder::DecodeMove(absl::string_view opcode) {
  const std::optional<Type> type = FindType(absl::StripPrefix(opcode, "mov"));
  if (!type) RefuseOpcode();
  const std::vector<Value> to = TakeRegisters(tokens_.Peek() == "{" ? 2 : 1);
  tokens_.Expect(",");
  if (to.size() == 2) {
    const std::array whole = {TakeInput(type->width)};
    Assign(to[0], Apply(absl::StrCat(opcode, " low"), whole));
    Assign(to[1], Apply(absl::StrCat(opcode, " high"), whole));
  } else if (tokens_.Accept("{")) {
    const Value low = TakeInput(Width::kNarrow);
    tokens_.Expect(",");
    const std::array halves = {low, TakeInput(Width::kNarrow)};
    tokens_.Expect("}");
    Assign(to[0], Apply(absl::StrCat(opcode, " pack"), halves));
  } else {
    Assign(to[0], TakeInput(type->width));
  }
}

void InstructionDecoder::DecodeToGlobal() {
  const Value to = TakeRegister();
  tokens_.Expect(",");
  const Value from = TakeRegister();
  if (const auto found = parameter_in_.find(from); found != parameter_in_.end())
    program_.parameters[found->second].is_pointer = true;
  Assign(to, builder_.Read(from));
}

void InstructionDecoder::DecodeLoad(absl::string_view modifiers) {
  const auto [space, count, type] = TransferOf(modifiers, /*is_load=*/true);
  const std::vector<Value> to = TakeRegisters(count);
  tokens_.Expect(",");
  const Address address = TakeAddress(space);
  if (address.parameter && program_.parameters[*address.parameter].size == 8)
    parameter_in_[to[0]] = *address.parameter;
  for (uint32_t i = 0; i < count; ++i) {
    Value value = builder_.Emit(
        FindLoad(address.space, type.size, type.is_signed), type.width,
        {&address.base, 1}, address.offset + i * type.size,
        i == 0 ? count * type.size : type.size);
    if (builder_.WidthOf(to[i]) == Width::kWide)
      value = Resize(value, Width::kWide, type.is_signed);
    Assign(to[i], value);
  }
}

void InstructionDecoder::DecodeStore(absl::string_view modifiers) {
  const auto [space, count, type] = TransferOf(modifiers, /*is_load=*/false);
  const Address address = TakeAddress(space);
  const Handler store = FindStore(address.space, type.size);
  if (store == nullptr) RefuseOpcode();
  NoteWrite(space, type.size);
  for (uint32_t i = 0; i < count; ++i) {
    tokens_.Expect(",");
    if (i == 0 && count > 1) tokens_.Expect("{");
    builder_.Emit(store, Width::kNarrow,
                  std::array{address.base, TakeResized(type.width)},
                  address.offset + i * type.size,
                  i == 0 ? count * type.size : type.size);
  }
  if (count > 1) tokens_.Expect("}");
}

void InstructionDecoder::DecodeAtomic(absl::string_view modifiers) {
  constexpr uint32_t kSize = 4;
  const Space space = ConsumeSpace(modifiers);
  const Handler update = FindAtomic(space, absl::StripPrefix(modifiers, "."));
  if (update == nullptr) RefuseOpcode();
  NoteWrite(space, kSize);
  const Value reg = TakeRegister();
  tokens_.Expect(",");
  const Address address = TakeAddress(space);
  std::vector<Value> inputs = {address.base};
  for (int left = absl::StartsWith(modifiers, ".cas") ? 2 : 1; left > 0;
       --left) {
    tokens_.Expect(",");
    inputs.push_back(TakeInput(Width::kNarrow));
  }
  Assign(reg,
         builder_.Emit(update, Width::kNarrow, inputs, address.offset, kSize));
}

}  // namespace gammad::drivers::ptx
