#include "kernels/cpu/kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <new>
#include <utility>

#include "hwy/targets.h"
#include "kernels/cpu/distribution_loops.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/loops.h"
#include "kernels/distributions/table.h"

namespace gammad::cpu {
namespace {

// The vector loops take as long for these as for a whole vector.
constexpr uint64_t kFewSamples = 6;

inline LoneSample LoneOf(const KernelJob& job, const Arrays& arrays,
                         uint64_t i) {
  LoneSample sample = cpu::LoneOf(job);
  for (uint32_t k = 0; job.arrays >> k != 0; ++k) {
    if (StrideOf(job, k) != 0) sample.scalars[k] = arrays[k][i];
  }
  return sample;
}

// For a dtype of four bytes or more.
inline void StoreOne(const KernelJob& job, double made, void* out, uint64_t i) {
  const double x = made > job.floor ? made : job.floor;
  if (job.dtype == Dtype::kF64) {
    static_cast<double*>(out)[i] = x;
  } else if (job.dtype == Dtype::kF32) {
    static_cast<float*>(out)[i] = static_cast<float>(x);
  } else {
    static_cast<int64_t*>(out)[i] = static_cast<int64_t>(x);
  }
}

void FillFew(const DistributionLoops& loops, const KernelJob& job, void* out,
             const Arrays& arrays) {
  for (uint64_t i = 0; i < job.count; ++i) {
    const LoneSample sample = LoneOf(job, arrays, i);
    StoreOne(job, loops.sample_at(job.generator, IndexOf(job, i), sample), out,
             i);
  }
}

// Sets the seeds and indices of some.count runs of one sample. Returns how many
// entries that is with their padding.
uint32_t Locate(const KernelJob& job, const RunSequences& sequences,
                uint64_t first, SeededSamples& some) {
  some.stream = sequences.stream;
  const uint32_t padded = ((some.count - 1) | (SeededSamples::kWidest - 1)) + 1;
  for (uint32_t i = 0; i < padded; ++i) {
    const auto start = sequences.runs[first + std::min(i, some.count - 1)];
    some.seeds[i] = sequences.seeds[start.seed];
    some.indices[i] = job.offset + start.index;
  }
  return padded;
}

// For runs of one sample, with a seed each.
void FillSeeded(const DistributionLoops& loops, const KernelJob& job,
                const RunSequences& sequences, uint64_t first, void* out,
                const Arrays& arrays) {
  SeededSamples some;
  alignas(64) double operands[kMostOperands][SeededSamples::kMost];
  alignas(64) double values[SeededSamples::kMost];
  const Arrays blocks = {operands[0], operands[1], operands[2], operands[3]};
  for (uint64_t done = 0; done < job.count; done += some.count) {
    some.count = std::min<uint64_t>(job.count - done, SeededSamples::kMost);
    const uint32_t padded = Locate(job, sequences, first + done, some);
    for (uint32_t k = 0; k < kMostOperands; ++k) {
      if (StrideOf(job, k) == 0) {
        std::fill_n(operands[k], SeededSamples::kWidest, job.scalars[k]);
        continue;
      }
      double* const end =
          std::copy_n(arrays[k] + done, some.count, operands[k]);
      std::fill(end, operands[k] + padded, end[-1]);
    }
    loops.try_seeded(job, some, blocks, values);
    for (uint32_t i = 0; i < some.count; ++i) {
      if (std::isnan(values[i])) {
        values[i] = loops.sample_at(
            BestLoops().keys_for(loops.family, some.seeds[i], some.stream),
            some.indices[i], LoneOf(job, arrays, done + i));
      }
      StoreOne(job, values[i], out, done + i);
    }
  }
}

// The same for whole rows, of which kWidest fit a block.
void FillSeededRows(const DistributionLoops& loops, const KernelJob& job,
                    const RunSequences& sequences, uint64_t first, void* out,
                    const Arrays& arrays) {
  constexpr uint32_t kWidest = SeededSamples::kWidest;
  const uint32_t most = std::min(SeededSamples::kMost,
                                 kBlockSize / job.width / kWidest * kWidest);
  SeededSamples some;
  for (uint64_t done = 0; done < job.count; done += some.count) {
    some.count = std::min<uint64_t>(job.count - done, most);
    Locate(job, sequences, first + done, some);
    const uint64_t before = done * job.width;
    loops.seeded_rows(job, some,
                      {job.arrays != 0 ? arrays[0] + before : nullptr},
                      [&](const double* values, uint32_t count) {
                        for (uint32_t i = 0; i < count; ++i)
                          StoreOne(job, values[i], out, before + i);
                      });
  }
}

void FillAny(const DistributionLoops& loops, const KernelJob& job, void* out,
             const Arrays& arrays) {
  if (job.count <= (loops.heavy ? 1 : kFewSamples) && SizeOf(job.dtype) > 2 &&
      loops.sample_at != nullptr && job.stored == 0) {
    FillFew(loops, job, out, arrays);
  } else {
    BestLoops().fill(job, arrays, static_cast<std::byte*>(out));
  }
}

// Past the samples of a job.
void Advance(const KernelJob& made, std::byte*& out, Arrays& arrays) {
  out += BytesOf(made);
  for (const double*& array : arrays)
    array += array != nullptr ? made.count * std::max(made.width, 1U) : 0;
}

}  // namespace

const char* TargetName() { return hwy::TargetName(BestLoops().target); }

void Prepare(KernelJob& job) {
  const DefaultFloatMode mode;
  BestLoops().prepare(job);
}

// They take as long to make as a sample.
const PhiloxKeys& KeysFor(DistributionNumber distribution, uint64_t seed,
                          uint64_t stream) {
  struct Known {
    bool is_set;
    uint64_t seed;
    uint64_t stream;
    PhiloxKeys keys;
  };
  constinit thread_local std::array<Known, kTable.size()> latest = {};
  Known& known = latest.at(distribution);
  if (!known.is_set || known.seed != seed || known.stream != stream)
    known = {true, seed, stream,
             BestLoops().keys_for(LoopsOf(distribution).family, seed, stream)};
  return known.keys;
}

bool HasLoneSamples(DistributionNumber distribution) {
  const DistributionLoops& loops = LoopsOf(distribution);
  return loops.sample_at != nullptr && !loops.heavy;
}

double SampleAt(const PhiloxKeys& keys, uint64_t index,
                const LoneSample& sample) {
  const DefaultFloatMode mode;
  return LoopsOf(sample.distribution).sample_at(keys, index, sample);
}

size_t FirstOutside(double lowest, double highest,
                    std::span<const double> values) {
  const DefaultFloatMode mode;
  return BestLoops().first_outside(lowest, highest, values);
}

void Invert(std::span<double> values) {
  const DefaultFloatMode mode;
  BestLoops().invert(values);
}

size_t FirstRefused(const LoneSample& like, const Arrays& arrays,
                    size_t count) {
  const DefaultFloatMode mode;
  return LoopsOf(like.distribution).first_refused(like, arrays, count);
}

void Fill(const KernelJob& job, void* out, const Arrays& arrays) {
  if (job.count == 0) return;
  const DefaultFloatMode mode;
  FillAny(LoopsOf(job.distribution), job, out, arrays);
}

void FillRuns(const KernelJob& job, const RunSequences& sequences,
              uint64_t first, void* out, Arrays arrays) {
  const DefaultFloatMode mode;
  const DistributionLoops& loops = LoopsOf(job.distribution);
  const auto keys_for = BestLoops().keys_for;
  const auto& [runs, seeds, stream] = sequences;
  if (runs.length() == 1 && seeds != nullptr && SizeOf(job.dtype) > 2) {
    if (loops.try_seeded != nullptr)
      return FillSeeded(loops, job, sequences, first, out, arrays);
    if (loops.seeded_rows != nullptr && job.component == kWholeRows &&
        job.width <= kBlockSize / SeededSamples::kWidest)
      return FillSeededRows(loops, job, sequences, first, out, arrays);
  }
  auto* to = static_cast<std::byte*>(out);
  KernelJob part = job;
  uint64_t run = first / runs.length();
  uint64_t within = first % runs.length();
  for (uint64_t left = job.count; left != 0; left -= part.count, within = 0) {
    const Runs::Start start = runs[run++];
    // In place, since a copy would wait for the stores.
    if (seeds != nullptr)
      new (&part.generator)
          PhiloxKeys(keys_for(loops.family, seeds[start.seed], stream));
    part.offset = job.offset + start.index + within;
    part.count = std::min(left, runs.length() - within);
    FillAny(loops, part, to, arrays);
    Advance(part, to, arrays);
  }
}

void FillListed(const KernelJob& job, const uint64_t* indices, void* out,
                Arrays arrays) {
  const DefaultFloatMode mode;
  const DistributionLoops& loops = LoopsOf(job.distribution);
  alignas(64) uint64_t padded[kBlockSize];
  auto* to = static_cast<std::byte*>(out);
  KernelJob part = SliceOf(job, 0, 0);
  for (uint64_t done = 0; done < job.count; done += part.count) {
    part.count = std::min<uint64_t>(job.count - done, kBlockSize);
    const uint64_t* list = indices + done;
    if (part.count % kListPadding != 0) {
      std::fill_n(padded + part.count / kListPadding * kListPadding,
                  kListPadding, 0);
      std::copy_n(std::exchange(list, +padded), part.count, padded);
    }
    part.listed = std::bit_cast<uint64_t>(list);
    FillAny(loops, part, to, arrays);
    Advance(part, to, arrays);
  }
}

void Histogram(const KernelJob& job, const Binning& binning, uint32_t* counts) {
  const DefaultFloatMode mode;
  BestLoops().histogram(job, binning, counts);
}

SlotTotals Tally(const KernelJob& job, const TallyPlan& plan) {
  const DefaultFloatMode mode;
  return BestLoops().tally(job, plan);
}

MomentSums Reduce(const KernelJob& job) {
  const DefaultFloatMode mode;
  return BestLoops().reduce(job, FirstBlock(job), BlockCount(job));
}

MomentSums ReduceLeaf(uint64_t offset, std::span<const double> values) {
  const DefaultFloatMode mode;
  return BestLoops().reduce_leaf(offset, values);
}

MomentSums Merge(const MomentSums& left, const MomentSums& right) {
  MomentSums both[] = {left, right};
  return MergeAll(both);
}

MomentSums MergeAll(std::span<MomentSums> nodes) {
  const DefaultFloatMode mode;
  return BestLoops().merge_all(nodes);
}

}  // namespace gammad::cpu
