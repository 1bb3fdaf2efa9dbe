// The instructions of a Machine that set a value.
#include <algorithm>

#include "engine/models/failures.h"
#include "engine/models/machine.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/names.h"
#include "kernels/work/spawn.h"

namespace gammad {

// Whether lanes that wait may yet read what has that home.
bool Machine::Keeps(uint32_t home) const {
  return std::any_of(
      open_.begin() + home, open_.end(),
      [](const Construct& one) { return one.waited_for || one.continued; });
}

// Where the instruction's column is to be made, before Set gets it.
uint32_t Machine::PlaceFor(const Instruction& one) {
  return columns_.PlaceOf(Keeps(one.home) && columns_.wait().varies()
                              ? columns_.RegisterOf(kValueColumn)
                              : one.out);
}

void Machine::Set(const Instruction& one, Value value) {
  const uint32_t place = columns_.PlaceOf(one.out);
  if (value.place != place && (value.varies() || Keeps(one.home))) {
    value = columns_.Step(Keeps(one.home) ? Op::kAssign : Op::kCopy, place,
                          value, columns_[one.out]);
  }
  columns_[one.out] = value;
  if (explains_ && value.varies()) unknown_ = one.out;
}

void Machine::Compute(const Instruction& one) {
  const Value a = columns_.Of(one.in[0]);
  const Value b = columns_.Of(one.in[1]);
  const Value c = columns_.Of(one.in[2]);
  if (one.op == Op::kCopy ||
      (one.op == Op::kLength && a.is_length && !b.varies() && b.number == 0))
    return Set(one, a);
  if (a.varies() || b.varies() || c.varies())
    return Set(one, columns_.Step(one.op, PlaceFor(one), a, b, c));
  if (const auto value = cpu::Compute(one.op, a.number, b.number, c.number))
    return Set(one, {*value});
  Fail(one, [&] { return WhyNoValue(program_, one, a.number, b.number); });
}

void Machine::Read(const Instruction& one) {
  const model::ArrayPlan& array = program_.arrays[one.subject];
  const Value index = columns_.Of(one.in[0]);
  const auto at = static_cast<uint32_t>(index.number);
  if (array.is_own()) {
    const auto place = static_cast<uint32_t>(
        layout_.own + uint64_t{array.place + at} * layout_.lanes);
    if (!index.varies() && !columns_.is_packed()) return Set(one, {0, place});
    Value address = columns_.Scenarios();
    if (index.varies())
      address = columns_.Step(Op::kAddress, kAddressColumn, index,
                              NumberOf(layout_.lanes), address);
    return Set(one, columns_.Step(Op::kLoad, PlaceFor(one), address, {},
                                  NumberOf(place)));
  }
  // With no element, every lane has failed at its index.
  if (array.datum->values->empty()) return Set(one, {});
  if (!index.varies()) {
    const double x = array.datum->values->at(at);
    if (kAnyNumber.Has(x)) return Set(one, {x});
    return Fail(one, [&] { return WhyNoElement(array, at); });
  }
  const Value found =
      layout_.on_gpu ? columns_.Step(Op::kLoad, kValueColumn, index, {},
                                     NumberOf(layout_.tables.at(array.place)))
                     : columns_.Step(Op::kLookUp, kValueColumn, index, {},
                                     NumberOf(array.place));
  Set(one, columns_.Step(Op::kCheck, PlaceFor(one), found));
}

void Machine::Write(const model::ArrayPlan& array, Value index, Value value) {
  const auto place = static_cast<uint32_t>(
      layout_.own +
      (array.place + static_cast<uint64_t>(index.number)) * layout_.lanes);
  if (!index.varies() && !columns_.is_packed()) {
    columns_.Step(Op::kAssign, place, value, {0, place});
    return;
  }
  Value address = columns_.Scenarios();
  if (index.varies())
    address = columns_.Step(Op::kAddress, kAddressColumn, index,
                            NumberOf(layout_.lanes), address);
  columns_.Step(Op::kStore, 0, address, value, NumberOf(place));
}

// A large array takes the instruction many times, so that it can pause.
void Machine::Zeros(const Instruction& one) {
  const model::ArrayPlan& array = program_.arrays[one.subject];
  const uint32_t left = array.dimensions[0] - zeroed_;
  if (left == 0) {
    zeroed_ = 0;
    return;
  }
  --next_;
  if (Keeps(one.home)) return Write(array, NumberOf(zeroed_++), {});
  const uint32_t most = (layout_.on_gpu ? 1 << 24 : 1 << 16) / layout_.lanes;
  const uint32_t count = std::min(left, std::max(most, 1U));
  columns_.Clear(layout_.own + uint64_t{array.place + zeroed_} * layout_.lanes,
                 count * layout_.lanes);
  zeroed_ += count;
}

void Machine::Result(const Instruction& one) {
  if (work_.component.value_or(one.subject) != one.subject) return;
  const Value value = columns_.Of(one.in[0]);
  const uint32_t values = work_.values();
  const uint32_t results = columns_.results();
  if (values == 1 && !columns_.is_packed()) {
    if (value.place != results)
      columns_.Step(Op::kAssign, results, value, {0, results});
    return;
  }
  const Value address = columns_.Step(Op::kAddress, kAddressColumn,
                                      columns_.Scenarios(), NumberOf(values));
  columns_.Step(Op::kStore, 0, address, value,
                NumberOf(results + (values == 1 ? 0 : one.subject)));
}

// Checks the operands that are numbers, and calls a function of numbers at
// once.
void Machine::Call(const Instruction& one) {
  const model::Call& call = program_.calls[one.subject];
  const DistributionInfo& info = InfoOf(call.row);
  Work draw = {.distribution = call.row, .count = 1, .log = call.log};
  std::array<double, kMostOperands> given = {};
  for (size_t k = 0; k < info.parameters().size(); ++k) {
    const Value value = columns_.Of(one.in[k]);
    const double x = given[k] = value.number;
    if (value.varies()) {
      draw.operands[k].form = Operand::Form::kArray;
    } else if (x == 0 && (call.zeros >> k & 1) != 0) {
      draw.operands[k].scalar = 1;
    } else if (RangeOf(call, k).Has(x)) {
      draw.operands[k].scalar = (call.reciprocals >> k & 1) != 0 ? 1 / x : x;
    } else {
      return Fail(one, [&] { return WhyNoOperand(call, k, x); });
    }
  }
  if (draw.ArrayCount() != 0 || !info.may_refuse()) return Draw(one, draw);
  if (!cpu::Allows(LoneOf(draw)))
    return Fail(one, [&] { return WhyNotTogether(call, given); });
  if (info.kind != Kind::kFunction) return Draw(one, draw);
  double value = 0;
  cpu::Fill(JobFor(draw), &value);
  patience_ -= 32;
  Set(one, {value});
}

void Machine::Draw(const Instruction& one, Work& draw) {
  const model::Call& call = program_.calls[one.subject];
  const DistributionInfo& info = InfoOf(call.row);
  const bool has_arrays = draw.ArrayCount() != 0;
  ColumnFill fill;
  uint32_t zeros = 0;
  for (uint32_t k = 0; k < info.parameters().size(); ++k) {
    const Value given = columns_.Of(one.in[k]);
    const uint32_t place = fill.operands[k] =
        columns_.PlaceOf(columns_.RegisterOf(kOperandColumn, k));
    if (given.varies() || given.number == 0) zeros |= call.zeros & 1U << k;
    if (given.varies()) {
      const Interval range = RangeOf(call, k);
      const Value valid =
          columns_.Step((zeros >> k & 1) != 0 ? Op::kGuardOrZero : Op::kGuard,
                        place, given, {range.lowest}, {range.highest});
      if ((call.reciprocals >> k & 1) != 0)
        columns_.Step(Op::kDivide, place, {1}, valid);
    } else if (has_arrays && layout_.on_gpu && call.row == kGamma) {
      // That kernel reads every operand from memory.
      columns_.Step(Op::kCopy, place, {draw.operands[k].scalar});
      draw.operands[k].form = Operand::Form::kArray;
    }
  }
  SeedAndStream sequence = OfModelAt({work_.seed, work_.stream}, call.draw);
  for (const Construct& loop : open_) {
    if (loop.is_loop) sequence = OfModelAt(sequence, loop.start + loop.turn);
  }
  draw.seed = sequence.seed;
  draw.stream = sequence.stream;
  fill.job = JobFor(draw);
  // The operands may be needed again, and one may be where the sample will go.
  fill.out = zeros == 0 ? PlaceFor(one)
                        : columns_.PlaceOf(columns_.RegisterOf(kValueColumn));
  columns_.Fill(fill);
  // Such a count is found by inversion, which stops at 63.
  Value sample = {0, fill.out,
                  call.row == FindRow("poisson") && !has_arrays &&
                      draw.operands[0].scalar < 10};
  if (has_arrays && info.may_refuse())
    columns_.Step(Op::kCheck, fill.out, sample);
  for (uint32_t k = 0; zeros != 0; ++k, zeros >>= 1) {
    if ((zeros & 1) == 0) continue;
    sample = columns_.Step(Op::kSelect, zeros == 1 ? PlaceFor(one) : fill.out,
                           columns_.Of(one.in[k]), sample,
                           {call.log ? -kInfiniteF64 : 0});
  }
  Set(one, sample);
}

}  // namespace gammad
