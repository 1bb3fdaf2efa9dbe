// Gamma's own loops for a block, in place of plain-inl.h's. They keep one shape
// in registers, and need no memory beside the block.

// clang-format off
#include "kernels/cpu/gamma/params-inl.h"
#include "kernels/cpu/gamma/output-inl.h"
// clang-format on

template <typename Source>
GAMMAD_FN void MakeGammaBlock(const KernelJob& job, Window window,
                              const Source& source, double* block) {
  DrawShared({job, window}, window, kFirstAttemptDraw, block);
  MakeCandidates(PartDraws(job, window), window, source, block);
  ApplyOutput(job, window, source, block);
}

template <>
void MakeBlock<GammaDistribution>(const KernelJob& job, Window window,
                                  const Arrays& blocks, double* block) {
  if (blocks[0] == nullptr)
    return MakeGammaBlock(job, window,
                          SameParams(PreparedOf<ParamsOf<double>>(job)), block);
  MakeGammaBlock(job, window, OwnParams(blocks), block);
}

// For a distribution that is gamma under another name. `One` is it on one lane.
template <typename D, typename One>
void MakeAliasBlock(const KernelJob& job, Window window, const Arrays& blocks,
                    double* block) {
  if (blocks[0] != nullptr) return MakeBlock<D>(job, window, blocks, block);
  const auto params =
      One::Prepare([&](uint32_t k) GAMMAD_INLINE { return job.scalars[k]; },
                   {job.dtype, job.log != 0});
  MakeGammaBlock(job, window,
                 SameParams(std::bit_cast<ParamsOf<double>>(params)), block);
}
