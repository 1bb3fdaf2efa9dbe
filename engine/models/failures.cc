#include "engine/models/failures.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "common/text.h"
#include "model/calls.h"

namespace gammad {
namespace {

// Only for its names and ranges.
Work WorkOf(const model::Call& call) {
  Work work = {call.row};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if ((call.reciprocals >> k & 1) != 0)
      work.operands[k].form = Operand::Form::kReciprocalArray;
  }
  return work;
}

std::string Plain(double x) {
  return std::abs(x) < 1e15 && std::floor(x) == x && x != 0
             ? absl::StrCat(static_cast<int64_t>(x))
             : Shortest(x);
}

std::string WhyNoIndex(const model::ArrayPlan& array, double axis, double index,
                       double size) {
  return absl::StrCat(
      array.dimensions.size() == 1 ? "the"
      : axis == 0                  ? "the first"
                                   : "the second",
      " index of ", array.name, " is ", Plain(index), "; ",
      size == 0 ? "the array is empty"
                : "it must be a whole number from 0 to " + Plain(size - 1));
}

std::string TooMany(absl::string_view turns) {
  return absl::StrCat(turns, " turns; a scenario must stay below the limit of ",
                      Grouped(kTooManyTurns), ", even if it breaks sooner");
}

}  // namespace

Interval RangeOf(const model::Call& call, size_t k) {
  return (call.reciprocals >> k & 1) != 0 ? WorkOf(call).ElementRange(k)
                                          : InfoOf(call.row).slots[k].range;
}

std::string WhyNoValue(const model::Program& program,
                       const model::Instruction& one, double a, double b) {
  switch (one.op) {
    case Op::kCheck:
      return program.names[one.subject] + " is NaN";
    case Op::kIndex:
      return WhyNoIndex(program.arrays[one.subject], one.in[2].number, a, b);
    case Op::kWeigh:
      return TooMany(absl::StrCat("this loop and those around it have ",
                                  Plain(a), " times ", Plain(b)));
    case Op::kLength:
      if (std::floor(a) == a && a - b >= kTooManyTurns)
        return TooMany("this loop has " + Plain(a - b));
      [[fallthrough]];
    case Op::kStart:
      return absl::StrCat("a bound of range is ", Plain(a),
                          "; it must be a whole number, below 2^53 in size");
    default:
      break;
  }
  const absl::string_view word = model::WordFor(one.op);
  if (absl::ascii_isalpha(word[0]))
    return absl::StrCat(word, "(", Plain(a), ") gives NaN");
  return absl::StrCat(one.op == Op::kPower ? "(" + Plain(a) + ")" : Plain(a),
                      " ", word, " ", Plain(b), " gives NaN");
}

std::string WhyNoElement(const model::ArrayPlan& array, uint32_t place) {
  const uint32_t row = array.dimensions.back();
  return absl::StrCat(
      array.name, "[",
      array.dimensions.size() == 2 ? absl::StrCat(place / row, ", ") : "",
      place % row, "] is NaN");
}

std::string WhyNoOperand(const model::Call& call, size_t k, double given) {
  const Interval range = RangeOf(call, k);
  return absl::StrCat("the ", WorkOf(call).NameOf(k), " of ", call.name, " is ",
                      Plain(given), "; it must be ",
                      (call.zeros >> k & 1) != 0          ? kFromZero.text
                      : given > 0 && given < range.lowest ? "above 2^-1024"
                                                          : range.text);
}

std::string WhyNotTogether(const model::Call& call,
                           std::span<const double> given) {
  return absl::StrCat("in ", call.name, ", ",
                      BrokenRule(WorkOf(call), given).message());
}

}  // namespace gammad
