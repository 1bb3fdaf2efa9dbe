#include "kernels/cpu/kernel.h"

#include <utility>

#include "hwy/targets.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/loops.h"
#include "kernels/distributions/table.h"

namespace gammad::cpu {
namespace {

template <size_t... kNumbers>
constexpr auto AllLoops(std::index_sequence<kNumbers...>) {
  return std::array{&LoopsOf<kNumbers>...};
}

const Loops& LoopsFor(DistributionNumber distribution) {
  static constexpr auto kAll =
      AllLoops(std::make_index_sequence<kDistributions.size()>());
  return kAll.at(distribution)();
}

// The vector loops take as long for these as for a whole row.
constexpr uint64_t kFewSamples = 16;

void FillFew(const Loops& loops, const KernelJob& job, void* out,
             const Arrays& arrays) {
  LoneSample sample = {job.distribution, {}, 0, job.log != 0};
  for (uint64_t i = 0; i < job.count; ++i) {
    for (uint32_t k = 0; k < kMostOperands; ++k)
      sample.scalars[k] = StrideOf(job, k) != 0 ? arrays[k][i] : job.scalars[k];
    const double x = loops.sample_at(job.generator, job.offset + i, sample);
    if (job.dtype == Dtype::kF64) {
      static_cast<double*>(out)[i] = x;
    } else {
      static_cast<float*>(out)[i] = static_cast<float>(x);
    }
  }
}

}  // namespace

const char* TargetName() { return hwy::TargetName(LoopsFor(kGamma).target); }

void Prepare(KernelJob& job) {
  const DefaultFloatMode mode;
  LoopsFor(job.distribution).prepare(job);
}

double SampleAt(const PhiloxKeys& keys, uint64_t index,
                const LoneSample& sample) {
  const DefaultFloatMode mode;
  return LoopsFor(sample.distribution).sample_at(keys, index, sample);
}

void Fill(const KernelJob& job, void* out, const Arrays& arrays) {
  const DefaultFloatMode mode;
  const Loops& loops = LoopsFor(job.distribution);
  if (job.count <= kFewSamples && job.dtype <= Dtype::kF32) {
    FillFew(loops, job, out, arrays);
  } else if (job.arrays == 0) {
    loops.fill(job, static_cast<std::byte*>(out));
  } else {
    loops.fill_each(job, arrays, static_cast<std::byte*>(out));
  }
}

void Histogram(const KernelJob& job, const Binning& binning, uint32_t* counts) {
  const DefaultFloatMode mode;
  LoopsFor(job.distribution).histogram(job, binning, counts);
}

Summary Reduce(const KernelJob& job) {
  const DefaultFloatMode mode;
  return LoopsFor(job.distribution)
      .reduce(job, FirstBlock(job), BlockCount(job));
}

Summary Merge(const Summary& left, const Summary& right) {
  Summary both[] = {left, right};
  return MergeAll(both);
}

// Every distribution's loops merge alike.
Summary MergeAll(std::span<Summary> nodes) {
  const DefaultFloatMode mode;
  return LoopsFor(kGamma).merge_all(nodes);
}

}  // namespace gammad::cpu
