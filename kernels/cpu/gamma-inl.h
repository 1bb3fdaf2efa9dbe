// Gamma's own loops for a block, in place of plain-inl.h: the first step over
// all lanes without a branch, then the few open samples packed densely, round
// after round.

// clang-format off
#include "kernels/cpu/gamma/params-inl.h"
#include "kernels/cpu/gamma/retry-inl.h"
#include "kernels/cpu/gamma/output-inl.h"
// clang-format on

// Replaces each word by its candidate, or lists it as open.
template <Cube kCube, typename Source>
HWY_NOINLINE void TakeFirstSteps(Window window, const Source source,
                                 double* HWY_RESTRICT block, List& open) {
  ListUnless(Floor(window, kChunk), window.end, open,
             [&](uint32_t i) GAMMAD_INLINE {
               const Step step = FirstStep<kCube>(
                   source.At(i), LayersOf{block + i}, Bits(Load(block + i)));
               Store(step.value_or_word, block + i);
               return step.done;
             });
}

template <typename Source>
GAMMAD_FN void MakeGammaBlock(const KernelJob& job, Window window,
                              const Source& source, double* block) {
  List open;
  DrawShared(job.generator, window, kFirstAttemptDraw, block);
  if (source.cube() == Cube::kByProduct) {
    TakeFirstSteps<Cube::kByProduct>(window, source, block, open);
  } else if (source.cube() == Cube::kBySum) {
    TakeFirstSteps<Cube::kBySum>(window, source, block, open);
  } else {
    TakeFirstSteps<Cube::kEither>(window, source, block, open);
  }
  for (uint32_t attempt = 0; open.size != 0; ++attempt) {
    TakeRetrySteps(job, window.base, source, attempt, block, open);
  }
  ApplyOutput(job, window, source, block);
}

GAMMAD_FN void MakeBlock(const KernelJob& job, Window window, SameOperands,
                         double* block) {
  MakeGammaBlock(job, window, SameParams(job), block);
}

GAMMAD_FN void MakeBlock(const KernelJob& job, Window window,
                         const OwnOperands& operands, double* block) {
  MakeGammaBlock(job, window, OwnParams(operands), block);
}
