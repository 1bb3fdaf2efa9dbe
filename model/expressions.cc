// NOLINTBEGIN(misc-no-recursion): kDeepest bounds it.
#include <algorithm>
#include <array>
#include <utility>

#include "model/builder.h"
#include "model/calls.h"

namespace gammad::model {
namespace {

using Kind = Expression::Kind;

// Each link but the first runs only while the value so far is true, or for `or`
// false.
Source StopEarly(Builder& builder, size_t links, bool goes_on_if,
                 absl::FunctionRef<Source(size_t)> link) {
  const Source value = {0, builder.NewVariable()};
  builder.Assign(value.from, link(0));
  for (size_t i = 1; i < links; ++i) {
    builder.If(goes_on_if ? value : builder.Compute(Op::kEqual, value),
               [&] { builder.Assign(value.from, link(i)); });
  }
  return value;
}

Source Comparison(Builder& builder, const Expression& chain) {
  Source left = CompileValue(builder, chain.operands[0]);
  if (chain.words.size() == 1)
    return CompileOperator(builder, chain.words[0], left,
                           CompileValue(builder, chain.operands[1]));
  const Source middle = {0, builder.NewVariable()};
  builder.Assign(middle.from, left);
  return StopEarly(builder, chain.words.size(), true, [&](size_t i) {
    left = builder.Compute(Op::kCopy, middle);
    builder.Assign(middle.from, CompileValue(builder, chain.operands[i + 1]));
    return CompileOperator(builder, chain.words[i], left, middle);
  });
}

// Whether it can neither fail nor draw, so that it may run off its path.
bool IsHarmless(Builder& builder, const Expression& expression) {
  if (expression.kind == Kind::kName)
    return !builder.Find(expression).is_data ||
           builder.Find(expression).constant > -kInfiniteF64;
  return expression.kind == Kind::kNumber ||
         (expression.kind == Kind::kUnary &&
          IsHarmless(builder, expression.operands[0]));
}

Source Choice(Builder& builder, const Expression& choice) {
  const Expression& yes = choice.operands[0];
  const Expression& no = choice.operands[2];
  const Source condition = CompileValue(builder, choice.operands[1]);
  if (IsHarmless(builder, yes) && IsHarmless(builder, no)) {
    const Source first = CompileValue(builder, yes);
    return builder.Compute(Op::kSelect, condition, first,
                           CompileValue(builder, no));
  }
  const Register value = builder.NewVariable();
  builder.IfElse(
      condition, [&] { builder.Assign(value, CompileValue(builder, yes)); },
      [&] { builder.Assign(value, CompileValue(builder, no)); });
  return {0, value};
}

Source Element(Builder& builder, const Expression& element) {
  const uint32_t array = builder.ArrayNamed(element);
  const ArrayPlan plan = builder.program().arrays[array];
  const Source place =
      CompilePlace(builder, array, element, plan.dimensions.size());
  if (!plan.is_own() && place.is_number()) {
    const double x = plan.datum->values->at(static_cast<size_t>(place.number));
    if (kAnyNumber.Has(x)) return {x};
  }
  return builder.Make({Code::kRead, {place}, array});
}

Source Unary(Builder& builder, const Expression& unary) {
  const Source value = CompileValue(builder, unary.operands[0]);
  if (unary.name == "+") return value;
  return builder.Compute(unary.name == "-" ? Op::kNegate : Op::kEqual, value);
}

}  // namespace

Source CompileOperator(Builder& builder, absl::string_view word, Source a,
                       Source b) {
  if (word == ">") return builder.Compute(Op::kLess, b, a);
  if (word == ">=") return builder.Compute(Op::kLessOrEqual, b, a);
  return builder.Compute(*OpWritten(word), a, b);
}

Source CompilePlace(Builder& builder, uint32_t array, const Expression& element,
                    size_t indices) {
  const std::vector<uint32_t> sizes =
      builder.program().arrays[array].dimensions;
  if (element.operands.size() != indices)
    Refuse(element.at, element.name, " has ",
           sizes.size() == 1 ? "one dimension, so it takes one index"
                             : "two dimensions, so it takes two indices");
  Source place;
  for (size_t axis = 0; axis < indices; ++axis) {
    const Source size = {static_cast<double>(sizes[axis])};
    const Source given = CompileValue(builder, element.operands[axis]);
    const Source index = builder.Compute(Op::kIndex, given, size,
                                         {static_cast<double>(axis)}, array);
    place =
        axis == 0 ? index : builder.Compute(Op::kAddress, place, size, index);
  }
  return place;
}

Source CompileValue(Builder& builder, const Expression& expression) {
  const Expressions& operands = expression.operands;
  builder.SetLine(expression.at);
  switch (expression.kind) {
    case Kind::kNumber:
      return {expression.number};
    case Kind::kName:
      return builder.Read(expression);
    case Kind::kElement:
      return Element(builder, expression);
    case Kind::kCall:
      return CompileCall(builder, expression);
    case Kind::kUnary:
      return Unary(builder, expression);
    case Kind::kComparison:
      return Comparison(builder, expression);
    case Kind::kLogic:
      return StopEarly(
          builder, operands.size(), expression.words[0] == "and",
          [&](size_t i) { return CompileValue(builder, operands[i]); });
    case Kind::kChoice:
      return Choice(builder, expression);
    case Kind::kArithmetic:
      break;
  }
  Source value = CompileValue(builder, operands[0]);
  for (size_t i = 1; i < operands.size(); ++i) {
    value = CompileOperator(builder, expression.words[i - 1], value,
                            CompileValue(builder, operands[i]));
  }
  return value;
}

}  // namespace gammad::model
// NOLINTEND(misc-no-recursion)
