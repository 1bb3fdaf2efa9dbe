#include "engine/in_process/cpu.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/checks/self_check.h"
#include "engine/cpu/cpu_device.h"
#include "engine/in_process/few.h"
#include "engine/in_process/models.h"
#include "engine/in_process/threads.h"
#include "engine/summaries/slicing.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/elements.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

// What a thread takes at a time.
constexpr uint64_t kPieceSamples = 16 * kBlockSize;

absl::StatusOr<int> ThreadsFor(const Work& work, uint64_t count, int asked) {
  const uint64_t each = EffortOf(work);
  return gammad::ThreadsFor(std::min(count, kIndexLimit / each) * each, asked);
}

// Rows of counts are made side by side, so even wide ones go in some numbers.
uint64_t PieceFor(const Work& work) {
  const uint64_t usual = SamplesWorth(kPieceSamples, EffortOf(work));
  if (InfoOf(work.distribution).kind != Kind::kRowsOfCounts) return usual;
  return std::max(usual,
                  std::min<uint64_t>(SamplesWorth(1 << 18, work.width), 64));
}

// Makes any part of a result. The arrays are those of the part.
class PartFill {
 public:
  PartFill(const StridedWork& strided, const FillOptions& options, void* out)
      : job_(JobFor(strided.work)),
        strided_(strided),
        seeds_(options.device_seed),
        out_(static_cast<std::byte*>(out)) {}

  const KernelJob& job() const { return job_; }
  std::byte* PlaceOf(Range part) const {
    return out_ + part.offset * SampleBytes(job_);
  }

  void operator()(Range part, const cpu::Arrays& arrays = {}) const {
    if (strided_.indices != nullptr) {
      cpu::FillListed(SliceOf(job_, 0, part.count),
                      strided_.indices + job_.offset + part.offset,
                      PlaceOf(part), arrays);
    } else if (strided_.runs != nullptr) {
      cpu::FillRuns(SliceOf(job_, job_.offset, part.count),
                    {*strided_.runs, seeds_, strided_.work.stream}, part.offset,
                    PlaceOf(part), arrays);
    } else if (part.count == job_.count) {
      cpu::Fill(job_, out_, arrays);
    } else {
      cpu::Fill(SliceOf(job_, job_.offset + part.offset, part.count),
                PlaceOf(part), arrays);
    }
  }

 private:
  const KernelJob job_;
  const StridedWork& strided_;
  const uint64_t* const seeds_;
  std::byte* const out_;
};

// Fills from arrays, a block at a time, so that what it gathers stays in the
// cache.
class ArrayFill {
 public:
  ArrayFill(const StridedWork& strided, const PartFill& fill, int threads)
      : strided_(strided),
        work_(strided.work),
        fill_(fill),
        threads_(threads),
        block_(InfoOf(work_.distribution).kind == Kind::kRowsOfCounts
                   ? PieceFor(work_)
                   : SamplesWorth(kBlockSize, work_.width)),
        width_(work_.elements()),
        room_(std::min<uint64_t>(work_.count, block_) * width_),
        arrays_(work_.ArrayCount()),
        scratch_(threads * arrays_ * room_) {}

  absl::Status Run(bool checked, const Progress& progress) const {
    if (work_.count <= block_) {
      const cpu::Arrays arrays = Elements(strided_, {0, work_.count}, 0);
      if (checked)
        GAMMAD_RETURN_IF_ERROR(ValidateElements(work_, arrays, work_.count, 0));
      FillBlock({0, work_.count}, arrays, 0, !checked);
      return absl::OkStatus();
    }
    if (checked) GAMMAD_RETURN_IF_ERROR(Check(progress));
    return InPieces(
        work_.range(), PieceFor(work_), threads_, progress,
        [&](Range piece, int worker) { Fill(piece, worker, !checked); });
  }

 private:
  // An element that is broadcast along an axis is checked once.
  absl::Status Check(const Progress& progress) const {
    StridedWork distinct = strided_;
    for (size_t axis = 0; axis < distinct.extents.size(); ++axis) {
      const auto repeats = [axis](const StridedArray& array) {
        return array.data == nullptr || array.strides[axis] == 0;
      };
      if (std::ranges::all_of(distinct.arrays, repeats))
        distinct.work.count /= std::exchange(distinct.extents[axis], 1);
    }
    std::atomic<uint64_t> first_bad = distinct.work.count;
    const Progress still_wanted =
        progress ? Progress([&](uint64_t) { return progress(0); }) : nullptr;
    GAMMAD_RETURN_IF_ERROR(InPieces(
        distinct.work.range(), block_, threads_, still_wanted,
        [&](Range block, int worker) {
          const size_t i = FirstBadSample(
              work_, Elements(distinct, block, worker), block.count);
          for (uint64_t known = first_bad;
               i != block.count && block.offset + i < known &&
               !first_bad.compare_exchange_weak(known, block.offset + i);) {
          }
        }));
    if (first_bad == distinct.work.count) return absl::OkStatus();
    uint64_t index = 0;
    for (uint64_t axis = 0, rest = first_bad, step = 1; rest != 0; ++axis) {
      index += rest % distinct.extents[axis] * step;
      rest /= distinct.extents[axis];
      step *= strided_.extents[axis];
    }
    return ValidateElements(work_, Elements(strided_, {index, 1}, 0), 1, index);
  }

  void Fill(Range piece, int worker, bool marks) const {
    const Pieces blocks({work_.offset + piece.offset, piece.count}, block_);
    for (uint64_t i = 0; i < blocks.count(); ++i) {
      const Range block = {piece.offset + blocks[i].offset, blocks[i].count};
      FillBlock(block, Elements(strided_, block, worker), worker, marks);
    }
  }

  std::span<double> Scratch(int worker, size_t operand, size_t count) const {
    return {&scratch_[(worker * arrays_ + work_.ArraysBefore(operand)) * room_],
            count * width_};
  }

  // They are read where they lie, if they can be.
  cpu::Arrays Elements(const StridedWork& from, Range block, int worker) const {
    cpu::Arrays arrays = {};
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (!work_.operands[k].is_array()) continue;
      if (const double* const dense = DenseElements(from, k)) {
        arrays[k] = dense + block.offset * width_;
        continue;
      }
      const std::span<double> scratch = Scratch(worker, k, block.count);
      Gather(from, k, block.offset, scratch);
      arrays[k] = scratch.data();
    }
    return arrays;
  }

  void FillBlock(Range block, cpu::Arrays arrays, int worker,
                 bool marks) const {
    std::vector<size_t> bad;
    if (marks) bad = BadSamples(work_, arrays, block.count);
    for (size_t k = 0; k < kMostOperands; ++k) {
      const Operand& operand = work_.operands[k];
      if (arrays[k] == nullptr ||
          (bad.empty() && operand.form == Operand::Form::kArray))
        continue;
      const std::span<double> elements = Scratch(worker, k, block.count);
      if (arrays[k] != elements.data())
        std::copy_n(std::exchange(arrays[k], elements.data()), elements.size(),
                    elements.data());
      ResolveElements(operand, elements);
      for (const size_t i : bad)
        std::ranges::fill(elements.subspan(i * width_, width_),
                          fill_.job().scalars[k]);
    }
    fill_(block, arrays);
    for (const size_t i : bad) {
      for (size_t k = 0; k < work_.values(); ++k)
        MarkElement(fill_.PlaceOf(block), i * work_.values() + k, work_.dtype);
    }
  }

  const StridedWork& strided_;
  const Work& work_;
  const PartFill& fill_;
  const int threads_;
  const uint64_t block_;  // In samples.
  const size_t width_;
  const size_t room_;
  const size_t arrays_;
  mutable absl::FixedArray<double, 512> scratch_;  // It is not zeroed.
};

// An array of one valid element becomes a scalar, which is quicker. One that
// the samples would overwrite is replaced by `copy`.
void Simplify(StridedWork& strided, size_t k, const void* out,
              std::vector<double>& copy) {
  Operand& operand = strided.work.operands[k];
  StridedArray& array = strided.arrays[k];
  if (strided.work.width != 0 && k == 0) {
    // A copy of the row pays only if several read it.
    if (strided.work.count > 1 && ShareEqualRows(strided).ok() &&
        !operand.is_array())
      return;
  } else if (array.has_one_element()) {
    double given = 0;
    Gather(strided, k, 0, {&given, 1});
    const absl::StatusOr<double> value =
        CheckScalar(InfoOf(strided.work.distribution).slots[k], given,
                    operand.form == Operand::Form::kReciprocalArray);
    // If it is the last array, the scalars must also go together.
    Work simpler = strided.work;
    simpler.operands[k] = {value.value_or(0)};
    if (value.ok() &&
        (simpler.ArrayCount() != 0 || cpu::Allows(LoneOf(simpler)))) {
      operand = {*value};
      array.data = nullptr;
      return;
    }
  }
  if (!Overlaps(strided, k, out)) return;
  const int64_t width = strided.work.elements();
  copy.resize(strided.work.count * width);
  Gather(strided, k, 0, copy);
  array.data = std::as_bytes(std::span(copy)).data();
  array.dtype = Dtype::kF64;
  array.component_stride = sizeof(double);
  int64_t stride = width * array.component_stride;
  for (size_t axis = 0; axis < array.strides.size(); ++axis)
    array.strides[axis] = std::exchange(stride, stride * strided.extents[axis]);
}

// False unless they are few, consecutive, and of numbers.
bool FillFew(const StridedWork& strided, void* out) {
  const Work& work = strided.work;
  if (work.count > FewSamples::kMost || work.floor ||
      strided.indices != nullptr || strided.runs != nullptr ||
      work.ArrayCount() != 0)
    return false;
  FewSamples* const few = FewSamples::Of(LoneOf(work));
  if (few != nullptr)
    few->Fill({work.seed, work.stream, work.offset}, work.count, out);
  return few != nullptr;
}

// Threads that come at once each run the test, so that none waits for another.
absl::Status TestCpu(std::span<const Module> modules,
                     std::atomic<bool>& passed) {
  const cpu::DefaultFloatMode mode;
  GAMMAD_ASSIGN_OR_RETURN(const Devices cpu, FindCpuDevices({}));
  const std::unique_ptr<Queue> queue = NewCpuQueue();
  for (const Module module : modules) {
    const absl::Status status = SelfTest(*cpu.front(), *queue, module);
    if (status.ok()) continue;
    return {status.code(),
            absl::StrCat("this process's CPU (", cpu::TargetName(),
                         ") failed its self-test: ", status.message())};
  }
  passed = true;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::unique_ptr<Queue>>> QueuesFor(const Work& work,
                                                              uint64_t count,
                                                              int asked) {
  GAMMAD_ASSIGN_OR_RETURN(const int threads, ThreadsFor(work, count, asked));
  std::vector<std::unique_ptr<Queue>> queues(threads);
  std::ranges::generate(queues, NewCpuQueue);
  return queues;
}

}  // namespace

absl::Status PrepareCpu(DistributionNumber distribution) {
  static constinit std::array<std::atomic<bool>, kTable.size()> passed;
  if (passed.at(distribution)) return absl::OkStatus();
  std::vector<Module> modules = ModulesOf(distribution);
  if (HasListedFill(distribution))
    modules.push_back({distribution, Operation::kListedFill});
  return TestCpu(modules, passed[distribution]);
}

absl::Status PrepareCpuForModels() {
  static constinit std::atomic<bool> passed;
  if (passed) return absl::OkStatus();
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(kGamma));
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(kNormal));
  return TestCpu(std::array{Module{kGamma, Operation::kColumns}}, passed);
}

absl::Status FillOnCpu(StridedWork&& strided, void* out,
                       const FillOptions& options) {
  Work& work = strided.work;
  if (options.device_seed != nullptr) work.seed = *options.device_seed;
  if (options.device_offset != nullptr) {
    GAMMAD_RETURN_IF_ERROR(
        CheckIndices(*options.device_offset, work.offset + work.count));
    work.offset += *options.device_offset;
  }
  if (work.count == 0) return absl::OkStatus();
  if (work.model) {
    GAMMAD_ASSIGN_OR_RETURN(const auto queues,
                            QueuesFor(work, work.count, options.queue.number));
    return FillFromModel(work, out, queues, options.progress);
  }
  if (FillFew(strided, out)) return absl::OkStatus();
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(work.distribution));
  if (work.all_bad) {
    for (uint64_t i = 0; i < work.count; ++i) MarkElement(out, i, work.dtype);
    return absl::OkStatus();
  }
  std::vector<uint64_t> own_indices;
  if (strided.indices != nullptr) {
    const std::span indices(strided.indices + work.offset, work.count);
    GAMMAD_RETURN_IF_ERROR(CheckListed(indices));
    if (IndicesOverlap(strided, out)) {
      own_indices.assign(strided.indices, &indices.back() + 1);
      strided.indices = own_indices.data();
    }
  }
  std::array<std::vector<double>, kMostOperands> copies;
  bool arrays = false;
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (work.operands[k].is_array()) Simplify(strided, k, out, copies[k]);
    arrays = arrays || work.operands[k].is_array();
  }
  const PartFill fill(strided, options, out);
  if (!arrays && work.count <= kRowSize && work.width <= kRowSize) {
    fill({0, work.count});
    return absl::OkStatus();
  }
  GAMMAD_ASSIGN_OR_RETURN(const int threads,
                          ThreadsFor(work, work.count, options.queue.number));
  if (arrays)
    return ArrayFill(strided, fill, threads)
        .Run(options.checked.value_or(true), options.progress);
  return InPieces(work.range(), PieceFor(work), threads, options.progress,
                  [&](Range piece, int) { fill(piece); });
}

absl::Status AccumulateOnCpu(Accumulator& sum, Range range, int threads,
                             const Progress& progress) {
  const Work& work = sum.work();
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(work.distribution));
  GAMMAD_ASSIGN_OR_RETURN(const auto queues,
                          QueuesFor(work, range.count, threads));
  // Long slices spread a tally's fixed cost, but each thread needs several.
  const uint64_t blocks = std::clamp<uint64_t>(
      std::bit_floor(range.count / kBlockSize / queues.size() / 4), 64, 512);
  return Accumulate(sum, range, blocks, queues, kThisProcess, progress);
}

}  // namespace gammad
