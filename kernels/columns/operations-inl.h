// Each Op that has a value, for any kind of lanes. The host computes with them
// too, where all scenarios have the same inputs.

#include "kernels/columns/functions-inl.h"

struct Computed {
  F64 value;
  Mask good;
};

GAMMAD_FN Computed UnlessNan(F64 x) { return {x, IsNumber(x)}; }
GAMMAD_FN Computed Truth(Mask holds) { return {Select(holds, 1.0, 0.0), true}; }

GAMMAD_FN Computed Compute(Op op, F64 a, F64 b, F64 c, F64 wait) {
  const Mask active = wait == 0.0;
  const auto only_if = [&](Mask good, F64 x, F64 harmless) GAMMAD_INLINE {
    return Computed{Select(And(good, active), x, harmless), good};
  };
  switch (op) {
    case Op::kCheck:
      return UnlessNan(a);
    case Op::kAdd:
      return UnlessNan(a + b);
    case Op::kSubtract:
      return UnlessNan(a - b);
    case Op::kMultiply:
      return UnlessNan(a * b);
    case Op::kDivide:
      return UnlessNan(a / b);
    case Op::kFloorDivide:
    case Op::kModulo: {
      const F64 rest = TruncatedRest(Select(active, a, 0.0), b);
      return UnlessNan(op == Op::kModulo ? Modulo(b, rest)
                                         : FloorDivide(a, b, rest));
    }
    case Op::kPower:
      return UnlessNan(Power(a, b));
    case Op::kSqrt:
      return UnlessNan(Sqrt(a));
    case Op::kExp:
      return {Exp(a), true};
    case Op::kLog:
      return UnlessNan(AnyLog(a));
    case Op::kLog1p:
      return UnlessNan(AnyLog1p(a));
    case Op::kExpm1:
      return {Expm1(a), true};
    case Op::kNegate:
      return {FromBits(Bits(a) + Bits(-0.0)), true};
    case Op::kAbs:
      return {Abs(a), true};
    case Op::kFloor:
      return {RoundDown(a), true};
    // Of equal values, Python's min and max give the first.
    case Op::kMin:
      return {Select(b < a, b, a), true};
    case Op::kMax:
      return {Select(b > a, b, a), true};
    case Op::kLess:
      return Truth(a < b);
    case Op::kLessOrEqual:
      return Truth(b >= a);
    case Op::kEqual:
      return Truth(a == b);
    case Op::kNotEqual:
      return Truth(Not(a == b));
    case Op::kSelect:
      return {Select(a == 0.0, c, b), true};
    case Op::kAddress:
      return {Fma(a, b, c), true};
    case Op::kAssign:
      return {Select(active, a, b), true};
    case Op::kWaitUnless:
      return {Select(And(active, a == 0.0), b, wait), true};
    case Op::kWake:
      return {Select(wait == b, 0.0, wait), true};
    case Op::kSwap:
      return {Select(active, b, Select(wait == b, 0.0, wait)), true};
    case Op::kIndex:
      return only_if(And(IsWholeNumber(a), And(a >= 0.0, a < b)), a, 0.0);
    case Op::kStart:
      return only_if(And(IsWholeNumber(a), Abs(a) < 0x1p53), a + 0.0, 0.0);
    case Op::kLength:
      return only_if(
          And(And(IsWholeNumber(a), Abs(a) < 0x1p53), a - b < kTooManyTurns),
          Select(a > b, a - b, 0.0), 0.0);
    case Op::kWeigh:
      return only_if(a * b < kTooManyTurns, a * b, 0.0);
    // Every parameter may be 1.
    case Op::kGuard:
      return only_if(And(a >= b, c >= a), a, 1.0);
    case Op::kGuardOrZero:
      return only_if(And(a >= 0.0, c >= a), Select(a > 0.0, a, 1.0), 1.0);
    default:
      return {a, true};
  }
}
