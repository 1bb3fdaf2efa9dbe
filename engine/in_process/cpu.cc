#include "engine/in_process/cpu.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/cpu/cpu_device.h"
#include "engine/in_process/threads.h"
#include "engine/self_test.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/kernel.h"
#include "kernels/elements.h"
#include "kernels/spec.h"

namespace gammad {
namespace {

// What a thread takes at a time.
constexpr uint64_t kPieceSamples = 16 * kBlockSize;

// About how many gamma samples would take as long.
uint64_t EffortOf(const Work& work) {
  const uint64_t each = work.width != 0                          ? work.width
                        : cpu::HasLoneSamples(work.distribution) ? 1
                                                                 : 16;
  return std::min(work.count, kIndexLimit / each) * each;
}

struct Range {
  uint64_t first;  // Counted from the work's first sample.
  uint64_t count;
};

// Cuts work at the multiples of `size` among its indices.
class Pieces {
 public:
  Pieces(const Work& work, uint64_t size)
      : lead_(work.offset % size), end_(lead_ + work.count), size_(size) {}

  uint64_t count() const { return end_ == lead_ ? 0 : (end_ - 1) / size_ + 1; }

  Range operator[](uint64_t piece) const {
    const uint64_t begin = std::max(piece * size_, lead_);
    return {begin - lead_, std::min(end_, (piece + 1) * size_) - begin};
  }

 private:
  uint64_t lead_;
  uint64_t end_;
  uint64_t size_;
};

// Calls use(range, worker) for each piece. Worker 0 reports the progress.
absl::Status InPieces(const Work& work, uint64_t size, int threads,
                      const Progress& progress,
                      absl::FunctionRef<void(Range, int)> use) {
  const Pieces pieces(work, size);
  const bool finished =
      ForEachPiece(pieces.count(), threads, [&](uint64_t piece, int worker) {
        use(pieces[piece], worker);
        return worker != 0 || !progress || piece + 1 == pieces.count() ||
               progress(pieces[piece + 1].first);
      });
  return finished ? absl::OkStatus() : CancelledByCaller();
}

// Fills from arrays, a block at a time, so that what it gathers stays in the
// cache.
class ArrayFill {
 public:
  ArrayFill(const StridedWork& strided, std::byte* out, int threads)
      : strided_(strided),
        work_(strided.work),
        job_(JobFor(work_)),
        out_(out),
        threads_(threads),
        block_(SamplesWorth(kBlockSize, work_.width)),
        width_(work_.elements()),
        room_(std::min<uint64_t>(work_.count, block_) * width_),
        scratch_(new double[threads * work_.ArrayCount() * room_]) {}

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
        distinct.work, block_, threads_, still_wanted,
        [&](Range block, int worker) {
          const size_t i = FirstBadSample(
              work_, Elements(distinct, block, worker), block.count);
          for (uint64_t known = first_bad;
               i != block.count && block.first + i < known &&
               !first_bad.compare_exchange_weak(known, block.first + i);) {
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
    Work part = work_;
    part.offset += piece.first;
    part.count = piece.count;
    const Pieces blocks(part, block_);
    for (uint64_t i = 0; i < blocks.count(); ++i)
      FillBlock({piece.first + blocks[i].first, blocks[i].count}, worker,
                marks);
  }

 private:
  std::span<double> Scratch(int worker, size_t operand, size_t count) const {
    return {
        &scratch_[(worker * work_.ArrayCount() + work_.ArraysBefore(operand)) *
                  room_],
        count * width_};
  }

  cpu::Arrays Elements(const StridedWork& from, Range block, int worker) const {
    cpu::Arrays arrays = {};
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (!work_.operands[k].is_array()) continue;
      arrays[k] = Scratch(worker, k, block.count).data();
      Gather(from, k, block.first, Scratch(worker, k, block.count));
    }
    return arrays;
  }

  void FillBlock(Range block, int worker, bool marks) const {
    const cpu::Arrays arrays = Elements(strided_, block, worker);
    std::vector<size_t> bad;
    if (marks) bad = BadSamples(work_, arrays, block.count);
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (arrays[k] == nullptr) continue;
      const std::span<double> elements = Scratch(worker, k, block.count);
      ResolveElements(work_.operands[k], elements);
      for (const size_t i : bad)
        std::ranges::fill(elements.subspan(i * width_, width_),
                          job_.scalars[k]);
    }
    std::byte* const to = out_ + block.first * SampleBytes(work_);
    cpu::Fill(SliceOf(job_, work_.offset + block.first, block.count), to,
              arrays);
    for (const size_t i : bad) {
      for (size_t k = 0; k < work_.values(); ++k)
        MarkElement(to, i * work_.values() + k, work_.dtype);
    }
  }

  const StridedWork& strided_;
  const Work& work_;
  const KernelJob job_;
  std::byte* const out_;
  const int threads_;
  const uint64_t block_;  // In samples.
  const size_t width_;
  const size_t room_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would zero it.
  const std::unique_ptr<double[]> scratch_;
};

// An array of one valid element becomes a scalar, which is quicker. One that
// the samples would overwrite is replaced by `copy`.
void Simplify(StridedWork& strided, size_t k, const void* out,
              std::vector<double>& copy) {
  Operand& operand = strided.work.operands[k];
  StridedArray& array = strided.arrays[k];
  if (strided.work.width != 0) {
    if (ShareEqualRows(strided).ok() && !operand.is_array()) return;
  } else if (array.has_one_element()) {
    double given = 0;
    Gather(strided, k, 0, {&given, 1});
    const absl::StatusOr<double> value =
        CheckScalar(InfoOf(strided.work.distribution).slots[k], given,
                    operand.form == Operand::Form::kReciprocalArray);
    // If it is the last array, the scalars must also go together.
    Work simpler = strided.work;
    simpler.operands[k] = {value.value_or(0)};
    if (value.ok() && (simpler.ArrayCount() != 0 ||
                       cpu::FirstRefused(JobFor(simpler), {}, 1) == 1)) {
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

absl::Status TestCpu(DistributionNumber distribution) {
  GAMMAD_ASSIGN_OR_RETURN(const Devices cpu, FindCpuDevices({}));
  GAMMAD_ASSIGN_OR_RETURN(const auto queue,
                          cpu.front()->NewQueue(Conversions::kSoftware));
  for (const Module module : ModulesOf(distribution)) {
    const absl::Status status = SelfTest(*cpu.front(), *queue, module);
    if (status.ok()) continue;
    return {status.code(),
            absl::StrCat("this process's CPU (", cpu::TargetName(),
                         ") failed its self-test: ", status.message())};
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CancelledByCaller() {
  return absl::CancelledError("the caller cancelled the call");
}

// Threads that come at once each run the test, so that none waits for another.
absl::Status PrepareCpu(DistributionNumber distribution) {
  static constinit std::array<std::atomic<bool>, kTable.size()> passed;
  if (passed.at(distribution)) return absl::OkStatus();
  const cpu::DefaultFloatMode mode;
  GAMMAD_RETURN_IF_ERROR(TestCpu(distribution));
  passed[distribution] = true;
  return absl::OkStatus();
}

absl::Status FillOnCpu(StridedWork strided, void* out,
                       const FillOptions& options) {
  Work& work = strided.work;
  if (options.device_seed != nullptr) work.seed = *options.device_seed;
  if (options.device_offset != nullptr) {
    GAMMAD_RETURN_IF_ERROR(
        CheckIndices(*options.device_offset, work.offset + work.count));
    work.offset += *options.device_offset;
  }
  if (work.count == 0) return absl::OkStatus();
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(work.distribution));
  GAMMAD_ASSIGN_OR_RETURN(const int threads,
                          ThreadsFor(EffortOf(work), options.queue.number));
  const uint64_t piece_size = SamplesWorth(kPieceSamples, work.width);
  std::array<std::vector<double>, kMostOperands> copies;
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (work.operands[k].is_array()) Simplify(strided, k, out, copies[k]);
  }
  auto* const bytes = static_cast<std::byte*>(out);
  if (work.all_bad) {
    for (uint64_t i = 0; i < work.count; ++i) MarkElement(out, i, work.dtype);
    return absl::OkStatus();
  }
  if (work.ArrayCount() == 0) {
    const KernelJob job = JobFor(work);
    return InPieces(
        work, piece_size, threads, options.progress, [&](Range piece, int) {
          cpu::Fill(SliceOf(job, job.offset + piece.first, piece.count),
                    bytes + piece.first * SampleBytes(job));
        });
  }
  const ArrayFill fill(strided, bytes, threads);
  const bool checked = options.checked.value_or(true);
  if (checked) GAMMAD_RETURN_IF_ERROR(fill.Check(options.progress));
  return InPieces(
      work, piece_size, threads, options.progress,
      [&](Range piece, int worker) { fill.Fill(piece, worker, !checked); });
}

absl::StatusOr<MomentsState> MomentsOnCpu(const Work& work, int threads,
                                          const Progress& progress) {
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(work.distribution));
  GAMMAD_ASSIGN_OR_RETURN(threads, ThreadsFor(EffortOf(work), threads));
  const KernelJob job = JobFor(work);
  MomentsState state;
  std::vector<Node> nodes;
  // In rounds, since the nodes must be appended in order.
  for (uint64_t done = 0; done < work.count; nodes.clear()) {
    if (done != 0 && progress && !progress(done)) return CancelledByCaller();
    while (done < work.count && nodes.size() < size_t{64} * threads) {
      Node& node = nodes.emplace_back(Node{work.offset + done, {}});
      node.summary.count = FirstNodeCount(node.offset, work.count - done,
                                          SamplesWorth(64, work.width));
      done += node.summary.count;
    }
    ForEachPiece(nodes.size(), threads, [&](uint64_t i, int) {
      nodes[i].summary =
          cpu::Reduce(SliceOf(job, nodes[i].offset, nodes[i].summary.count));
      return true;
    });
    for (const Node& node : nodes) GAMMAD_RETURN_IF_ERROR(state.Append(node));
  }
  return state;
}

absl::StatusOr<std::vector<uint64_t>> HistogramOnCpu(const Work& work,
                                                     const Binning& binning,
                                                     int threads,
                                                     const Progress& progress) {
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(work.distribution));
  GAMMAD_ASSIGN_OR_RETURN(threads, ThreadsFor(EffortOf(work), threads));
  const KernelJob job = JobFor(work);
  std::vector<std::atomic<uint64_t>> counts(binning.edge_count + 1);
  GAMMAD_RETURN_IF_ERROR(InPieces(
      work, SamplesWorth(8 * kPieceSamples, work.width), threads, progress,
      [&](Range piece, int) {
        std::array<uint32_t, kMaxPlaces> own = {};
        cpu::Histogram(SliceOf(job, job.offset + piece.first, piece.count),
                       binning, own.data());
        for (size_t i = 0; i < counts.size(); ++i) counts[i] += own[i];
      }));
  return std::vector<uint64_t>(counts.begin(), counts.end());
}

absl::StatusOr<SlotTotals> TallyOnCpu(const Work& work, const TallyPlan& plan,
                                      int threads, const Progress& progress) {
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(work.distribution));
  GAMMAD_ASSIGN_OR_RETURN(threads, ThreadsFor(EffortOf(work), threads));
  const KernelJob job = JobFor(work);
  std::vector<TallySum> sums(threads, TallySum(plan));
  GAMMAD_RETURN_IF_ERROR(InPieces(
      work, SamplesWorth(32 * kPieceSamples, work.width), threads, progress,
      [&](Range piece, int worker) {
        sums[worker]
            .Add(cpu::Tally(SliceOf(job, job.offset + piece.first, piece.count),
                            plan))
            .IgnoreError();
      }));
  for (size_t i = 1; i < sums.size(); ++i)
    GAMMAD_RETURN_IF_ERROR(sums[0].Add(sums[i].totals()));
  return sums[0].totals();
}

}  // namespace gammad
