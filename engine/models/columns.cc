#include "engine/models/columns.h"

#include <algorithm>
#include <bit>

namespace gammad {

void Columns::Start(Range scenarios, uint32_t results) {
  first_ = scenarios.offset;
  results_ = results;
  frames_.assign(1, {0, static_cast<uint32_t>(scenarios.count)});
  std::ranges::fill(values_, Value());
  tape_.clear();
}

void Columns::Add(Op op, uint32_t out, uint32_t lanes,
                  const std::array<Value, kStepInputs>& in) {
  const auto& [a, b, c, wait] = in;
  tape_.steps.push_back(
      {{a.number, b.number, c.number, wait.number},
       {a.place, b.place, c.place, wait.place},
       op,
       out,
       lanes,
       is_packed() ? frames_.back().scenarios.place : kNoPlace});
  // A narrow step still costs its launch, or its call.
  cost_ += std::max(lanes, layout_.lanes / 8);
}

Value Columns::Step(Op op, uint32_t out, Value a, Value b, Value c) {
  Add(op, out, lanes(), {a, b, c, wait()});
  return {0, out};
}

void Columns::ChangeWait(Op op, Value a, double code) {
  wait() = a.varies() || wait().varies()
               ? Step(op, kWaitColumn, a, {code})
               : Value{*cpu::Compute(op, a.number, code, 0, wait().number)};
}

void Columns::Fill(ColumnFill fill) {
  const bool draws = InfoOf(fill.job.distribution).kind != Kind::kFunction;
  fill.job = SliceOf(fill.job, draws && !is_packed() ? first_ : 0, lanes());
  if (Value& indices = frames_.back().indices; draws && is_packed()) {
    if (!indices.varies())
      indices = Step(Op::kIndexBits, kIndexColumn, Scenarios(),
                     {std::bit_cast<double>(first_)});
    fill.indices = indices.place;
  }
  fill.after_steps = tape_.steps.size();
  tape_.fills.push_back(fill);
  cost_ +=
      uint64_t{16} * EffortOf(fill.job) * std::max(lanes(), layout_.lanes / 8);
}

void Columns::Clear(uint32_t place, uint32_t count) {
  Add(Op::kFence, 0, 0, {});
  Add(Op::kCopy, place, count, {});
  Add(Op::kFence, 0, 0, {});
}

Value Columns::Scenarios() {
  Value& scenarios = frames_.back().scenarios;
  if (!scenarios.varies()) scenarios = Step(Op::kNumber, kScenarioColumn);
  return scenarios;
}

void Columns::Pack(Value enters, uint32_t count,
                   const model::BlockPlan& block) {
  const Frame& outer = frames_.back();
  Frame inner = {outer.base + Padded(outer.lanes), count};
  inner.block = &block;
  inner.wait = wait();
  inner.scenarios = Step(Op::kList, PlaceIn(inner, RegisterOf(kOriginColumn)),
                         enters, {0, PlaceOf(RegisterOf(kAddressColumn))});
  const auto gather = [&, origins = inner.scenarios](model::Register r,
                                                     Value from) {
    Add(Op::kLoad, PlaceIn(inner, r), count,
        {origins, {}, NumberOf(from.place)});
    return Value{0, PlaceIn(inner, r)};
  };
  if (is_packed())
    inner.scenarios = gather(RegisterOf(kScenarioColumn), outer.scenarios);
  for (const model::Register r : block.uses) {
    inner.uses.push_back(values_[r]);
    if (values_[r].varies()) values_[r] = gather(r, values_[r]);
  }
  wait() = {};
  frames_.push_back(std::move(inner));
}

void Columns::Unpack(bool waits) {
  const Frame inner = std::move(frames_.back());
  frames_.pop_back();
  const Value origins = {0, PlaceIn(inner, RegisterOf(kOriginColumn))};
  const auto scatter = [&](Value from, Value to) {
    Add(Op::kStore, 0, inner.lanes, {origins, from, NumberOf(to.place)});
  };
  const Value waiting = std::exchange(wait(), inner.wait);
  if (waits) {
    if (!wait().varies()) wait() = Step(Op::kCopy, kWaitColumn, wait());
    scatter(waiting, wait());
  }
  const model::BlockPlan& block = *inner.block;
  for (size_t i = 0; i < block.uses.size(); ++i) {
    const model::Register r = block.uses[i];
    // A number here is one that no scenario outside has a use for, or shares.
    if (!values_[r].varies()) continue;
    Value outer = inner.uses[i];
    if (std::ranges::binary_search(block.sets, r)) {
      // It may also be left over from another frame, if it has not been set.
      if (outer.place != PlaceOf(r))
        outer = Step(Op::kCopy, PlaceOf(r), {outer.number});
      scatter(values_[r], outer);
      outer.is_length = false;
    }
    values_[r] = outer;
  }
}

}  // namespace gammad
