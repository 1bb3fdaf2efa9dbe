// Plays a model's tape, with a loop over vectors for each Op.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "kernels/arithmetic/constants.h"
#include "kernels/columns/tape.h"
#include "kernels/cpu/kernel.h"
#include "kernels/distributions/table.h"

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/column_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace gammad::cpu::HWY_NAMESPACE {
namespace {

namespace one {
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/sampling-inl.h"
#include "kernels/columns/operations-inl.h"
#include "kernels/columns/lane-inl.h"
}  // namespace one

#include "kernels/cpu/lanes-inl.h"
#include "kernels/arithmetic/sampling-inl.h"
#include "kernels/columns/operations-inl.h"
// clang-format on

static_assert(kLaneMultiple % kLanes == 0);

constexpr uint32_t kStrip = 512;

// Some lanes of a step. The first is a multiple of kLanes.
struct Strip {
  // Those of the vector from lane i on that belong to it, as bits.
  GAMMAD_METHOD uint64_t Inside(Mask mask, uint32_t i) const {
    return MaskBits(mask) & ((uint64_t{1} << std::min(end - i, kLanes)) - 1);
  }

  double* memory;
  std::span<const Table> tables;
  StepTotals& totals;
  uint32_t begin;
  uint32_t end;
};

// A column or a number, which a loop reads with no branch.
class Input {
 public:
  GAMMAD_METHOD Input(const ColumnStep& step, uint32_t k, const double* memory,
                      double* spare)
      : from_(step.places[k] == kNoPlace ? spare : memory + step.places[k]),
        mask_(step.places[k] == kNoPlace ? 0 : ~size_t{0}) {
    Store(F64(step.numbers[k]), spare);
  }

  GAMMAD_METHOD F64 At(size_t lane) const {
    return Load(from_ + (lane & mask_));
  }

 private:
  const double* from_;
  size_t mask_;
};

template <Op kOp>
GAMMAD_FN void ComputeStrip(const ColumnStep& step, const Strip& strip) {
  alignas(64) double spare[kStepInputs][kLanes];
  const Input a(step, 0, strip.memory, spare[0]);
  const Input b(step, 1, strip.memory, spare[1]);
  const Input c(step, 2, strip.memory, spare[2]);
  const Input wait(step, kWaitInput, strip.memory, spare[kWaitInput]);
  double* const out = strip.memory + step.out;
  for (size_t i = strip.begin, end = strip.end; i < end; i += kLanes) {
    const auto [value, good] =
        Compute(kOp, a.At(i), b.At(i), c.At(i), wait.At(i));
    if (kOp <= Op::kExpm1 || kOp >= Op::kIndex) {
      if (HWY_UNLIKELY(!All(good))) {
        for (uint64_t failed =
                 strip.Inside(And(Not(good), wait.At(i) == 0.0), i);
             failed != 0; failed &= failed - 1) {
          strip.totals.first_failed =
              std::max(strip.totals.first_failed,
                       ~one::ScenarioOf(step, strip.memory,
                                        i + std::countr_zero(failed)));
        }
      }
    }
    Store(value, out + i);
  }
}

// A bit for each of the 64 lanes from `first` on that test(first lane of a
// vector) holds for.
template <typename Test>
GAMMAD_FN uint64_t BitsOf(Test test, size_t first, size_t end) {
  uint64_t bits = 0;
  if (end - first >= 64) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < 64; i += kLanes)
      bits |= MaskBits(test(first + i)) << i;
    return bits;
  }
  for (uint32_t i = 0; first + i < end; i += kLanes)
    bits |= MaskBits(test(first + i)) << i;
  return bits & ((uint64_t{1} << (end - first)) - 1);
}

// It leaves a bit for each lane at `out`, which a kList finds at its b.
template <typename Test>
GAMMAD_FN void CountWhere(const ColumnStep& step, const Strip& strip,
                          Test test) {
  double* const marks = strip.memory + step.out;
  uint32_t count = 0;
  for (size_t first = strip.begin, end = strip.end; first < end; first += 64) {
    const uint64_t bits = BitsOf(test, first, end);
    marks[first / 64] = std::bit_cast<double>(bits);
    count += std::popcount(bits);
  }
  strip.totals.counted += count;
}

GAMMAD_FN void CountActive(const ColumnStep& step, const Strip& strip) {
  // A loop's first turn has only its lengths to look at.
  if (step.places[0] != kNoPlace && step.places[kWaitInput] == kNoPlace &&
      step.numbers[kWaitInput] == 0) {
    return CountWhere(step, strip,
                      [a = strip.memory + step.places[0]](size_t i)
                          GAMMAD_INLINE { return Load(a + i) > 0.0; });
  }
  alignas(64) double spare[2][kLanes];
  const Input a(step, 0, strip.memory, spare[0]);
  const Input wait(step, kWaitInput, strip.memory, spare[1]);
  CountWhere(step, strip, [&](size_t i) GAMMAD_INLINE {
    return And(wait.At(i) == 0.0, a.At(i) > 0.0);
  });
}

// For each byte, the places of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint16_t, 8>, 256> places = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    for (uint32_t bits = byte, i = 0; bits != 0; bits &= bits - 1)
      places[byte][i++] = std::countr_zero(bits);
  }
  return places;
}();

GAMMAD_FN void ListCounted(const ColumnStep& step, const Strip& strip) {
  using Eight [[gnu::vector_size(16)]] = uint16_t;
  const double* const marks = strip.memory + step.places[1];
  const auto [begin, end] = std::pair(strip.begin, strip.end);
  uint16_t active[kStrip + 8];
  size_t count = 0;
  Eight before = {};
  for (uint32_t first = begin; first < end; first += 64) {
    const auto bits = std::bit_cast<uint64_t>(marks[first / 64]);
    GAMMAD_UNROLL
    for (uint32_t i = 0; i < 64; i += 8, before += 8) {
      const uint64_t byte = bits >> i & 255;
      const Eight places = std::bit_cast<Eight>(kSetBits[byte]) + before;
      std::memcpy(active + count, &places, sizeof(places));
      count += std::popcount(byte);
    }
  }
  double* const to = strip.memory + step.out + strip.totals.listed;
  for (size_t i = 0; i < count; ++i)
    to[i] = static_cast<int32_t>(begin + active[i]);
  strip.totals.listed += count;
}

template <Op kOp>
HWY_NOINLINE void TakeStrip(const ColumnStep& given, const Strip& strip) {
  const ColumnStep step = given;  // No store can change this one.
  double* const memory = strip.memory;
  if constexpr (kOp < Op::kNumber) {
    ComputeStrip<kOp>(step, strip);
  } else if constexpr (kOp == Op::kCount) {
    CountActive(step, strip);
  } else if constexpr (kOp == Op::kList) {
    ListCounted(step, strip);
  } else if constexpr (kOp == Op::kIndexBits) {
    const uint64_t first = one::Bits(step.numbers[1]) - one::Bits(0x1p52);
    const double* const from = memory + step.places[0];
    for (size_t i = strip.begin, end = strip.end; i < end; i += kLanes)
      Store(FromBits(Bits(Load(from + i) + 0x1p52) + first),
            memory + step.out + i);
  } else if constexpr (kOp == Op::kLookUp) {
    const double* const table =
        strip.tables[one::PlaceAt(step.numbers[2])]->data();
    for (uint32_t lane = strip.begin; lane < strip.end; ++lane)
      memory[step.out + lane] =
          table[one::PlaceAt(one::InputOf(step, 0, memory, lane))];
  } else {
    const auto take = [&]() GAMMAD_INLINE {
      for (uint32_t lane = strip.begin, end = strip.end; lane < end; ++lane)
        one::TakeStep(kOp, step, memory, lane);
    };
    // The usual case gets a loop that knows which inputs are columns.
    const auto [a, b, c, wait] = step.places;
    if (a != kNoPlace && (b != kNoPlace) == (kOp == Op::kStore) &&
        c == kNoPlace && wait == kNoPlace)
      return take();
    take();
  }
}

template <size_t... kOps>
constexpr auto StripLoops(std::index_sequence<kOps...>) {
  return std::array{TakeStrip<static_cast<Op>(kOps)>...};
}

// A strip goes through all of the steps while it is in the first-level cache.
void TakeSteps(std::span<const ColumnStep> steps, double* memory,
               std::span<const Table> tables, StepTotals& totals) {
  static constexpr auto kLoops =
      StripLoops(std::make_index_sequence<static_cast<size_t>(Op::kFence)>());
  const uint32_t lanes = steps.front().lanes;
  for (uint32_t begin = 0; begin < lanes; begin += kStrip) {
    const Strip strip = {memory, tables, totals, begin,
                         std::min(begin + kStrip, lanes)};
    for (const ColumnStep& step : steps)
      kLoops[static_cast<size_t>(step.op)](step, strip);
  }
}

std::optional<double> ComputeOne(Op op, double a, double b, double c,
                                 double wait) {
  const auto [value, good] = one::Compute(op, a, b, c, wait);
  return good ? std::optional(value) : std::nullopt;
}

}  // namespace
}  // namespace gammad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gammad::cpu {
namespace {

void FillColumn(const ColumnFill& fill, double* memory) {
  KernelJob job = fill.job;
  double* const out = memory + fill.out;
  Arrays arrays = {};
  for (uint32_t k = 0; k < kMostOperands; ++k) {
    if (StrideOf(job, k) != 0) arrays[k] = memory + fill.operands[k];
  }
  if (fill.indices != kNoPlace)
    job.listed = std::bit_cast<uint64_t>(memory + fill.indices);
  Fill(job, out, arrays);
  if (job.arrays == 0 || !InfoOf(job.distribution).may_refuse()) return;
  for (size_t done = 0; done < job.count;) {
    const size_t passed =
        FirstRefused(LoneOf(job), arrays, job.count - done) + 1;
    done += passed;
    if (done <= job.count) out[done - 1] = std::nan("");
    for (const double*& array : arrays) array += array != nullptr ? passed : 0;
  }
}

}  // namespace

HWY_EXPORT(TakeSteps);
HWY_EXPORT(ComputeOne);

StepTotals Play(const Tape& tape, double* memory) {
  StepTotals totals = {};
  tape.ForEach(
          [&](size_t first, size_t last) {
            HWY_DYNAMIC_DISPATCH(TakeSteps)
            (std::span(tape.steps).subspan(first, last - first), memory,
             tape.tables, totals);
            return absl::OkStatus();
          },
          [&](const ColumnFill& fill) {
            FillColumn(fill, memory);
            return absl::OkStatus();
          })
      .IgnoreError();
  return totals;
}

std::optional<double> Compute(Op op, double a, double b, double c,
                              double wait) {
  return HWY_DYNAMIC_DISPATCH(ComputeOne)(op, a, b, c, wait);
}

}  // namespace gammad::cpu
#endif
