// A model runs a column of scenarios at a time, with a lane for each. A step is
// one operation over those lanes. Every target lays it out alike.
#ifndef GAMMAD_KERNELS_COLUMNS_STEP_H_
#define GAMMAD_KERNELS_COLUMNS_STEP_H_

#include "kernels/target.h"

namespace gammad {

// The inputs are a, b, c and the lane's `wait`. That is 0 while the scenario is
// on the path that is being run, and otherwise says where it will go on. Only a
// lane that does not wait can fail.
enum class Op : uint32_t {
  // The language's own. These fail if they give NaN.
  kCheck,  // a
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kModulo,
  kPower,
  kSqrt,
  kExp,
  kLog,
  kLog1p,
  kExpm1,
  // These cannot fail.
  kCopy,
  kNegate,
  kAbs,
  kFloor,
  kMin,
  kMax,
  kLess,
  kLessOrEqual,
  kEqual,
  kNotEqual,
  kSelect,   // b if a else c
  kAddress,  // a * b + c, of whole numbers.
  kAssign,   // a, but b in a lane that waits.
  // These give a lane's next `wait`.
  kWaitUnless,  // b, if it does not wait and a is 0.
  kWake,        // 0, if it waits for b.
  kSwap,        // The same, and b if it does not wait.
  // These give something harmless in a lane that fails or waits.
  kIndex,        // a, which is whole and from 0 to below b.
  kStart,        // a, which is whole and below 2^53 in size.
  kLength,       // That of range(b, a), which is below kTooManyTurns.
  kWeigh,        // a * b, which is below that too.
  kGuard,        // a, which is from b to c.
  kGuardOrZero,  // The same, but 0 is allowed too, and gives 1.
  // The rest have no single value: they use memory, or the lane's number.
  kNumber,     // c + the lane's number.
  kIndexBits,  // The integer column a + the bits of b, in an f64's place.
  kLoad,       // The value at place c + a.
  kLookUp,     // The same, in the model's table number c.
  kStore,      // Puts b at place c + a, unless the lane waits.
  kCount,      // Counts the lanes that do not wait, and whose a is above 0.
  // Follows a kCount, with its a and with its `out` as b. Writes the numbers of
  // those lanes from place `out` on, in any order.
  kList,
  kFence,  // Later steps may read what other lanes have written.
};

// A loop's length, times those of the loops around it, is below this.
constexpr double kTooManyTurns = 1e9;

// A place counts the f64s from the start of the columns' memory.
constexpr uint32_t kNoPlace = 0xFFFFFFFF;

// Columns have room for a multiple of this many lanes.
constexpr uint32_t kLaneMultiple = 16;

constexpr uint32_t kStepInputs = 4;
constexpr uint32_t kWaitInput = 3;

struct ColumnStep {
  // An input is the column at its place, or else this number in every lane.
  double numbers[kStepInputs];
  uint32_t places[kStepInputs];
  Op op;
  uint32_t out;
  uint32_t lanes;
  // Where each lane's scenario is, counted from the column's first. With
  // kNoPlace, that is the lane's number.
  uint32_t scenarios;
};

// What the host learns of a run of steps. It starts as zeros.
struct StepTotals {
  uint32_t first_failed;  // ~scenario, or 0 if none has failed.
  uint32_t counted;
  uint32_t listed;
};

static_assert(sizeof(ColumnStep) == 64);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_COLUMNS_STEP_H_
