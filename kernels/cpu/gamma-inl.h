// Gamma's own loops for a block, in place of plain-inl.h's. They keep one shape
// in registers, and need no memory beside the block.

#include "kernels/cpu/gamma/output-inl.h"

HWY_NOINLINE void MakeGammaBlock(const KernelJob& job, Window window,
                                 const ParamsOf<double>& params,
                                 double* block) {
  const PartDraws draws(job, window);
  const SameParams source(params);
  DrawShared(draws, window, kFirstAttemptDraw, block);
  MakeCandidates(draws, window, source, block);
  if (params.boost != 0) {
    BoostAll(draws, window, source, job.log != 0, block);
  } else if (job.log != 0 || params.scale != 1) {
    ApplyScales(window, source, job.log != 0, block);
  }
}

template <>
void MakeBlock<GammaDistribution>(const KernelJob& job, Window window,
                                  const Arrays& blocks, double* block) {
  if (blocks[0] == nullptr)
    return MakeGammaBlock(job, window, PreparedOf<ParamsOf<double>>(job),
                          block);
  const PartDraws draws(job, window);
  const OwnParams source = {BlockOperand::Of(job, blocks, 0),
                            BlockOperand::Of(job, blocks, 1)};
  DrawShared(draws, window, kFirstAttemptDraw, block);
  if (source.shapes.varied != 0) {
    MakeCandidates(draws, window, source, block);
  } else {
    MakeCandidates(draws, window,
                   SameParams(one::PrepareParams(job.scalars[0], 1)), block);
  }
  ApplyOutput(draws, window, source, job.log != 0, block);
}

// For a distribution that is gamma under another name. `One` is it on one lane.
template <typename D, typename One>
void MakeAliasBlock(const KernelJob& job, Window window, const Arrays& blocks,
                    double* block) {
  if (blocks[0] != nullptr) return MakeBlock<D>(job, window, blocks, block);
  MakeGammaBlock(
      job, window,
      One::Prepare([&](uint32_t k) GAMMAD_INLINE { return job.scalars[k]; },
                   {job.dtype, job.log != 0}),
      block);
}
