#include "tests/drivers/common/tamper.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "kernels/columns/step.h"
#include "kernels/work/kernel_job.h"

namespace gammad::drivers {
namespace {

// kernels/gpu/README.md gives the arguments. The last is always the output.
template <typename T>
T ArgumentAt(const Launch& launch, size_t index) {
  return launch.arguments[index].As<T>();
}

template <typename T>
std::span<T> Output(const Launch& launch, size_t count) {
  return {launch.arguments.back().As<T*>(), count};
}

void FlipMean(MomentSums& summary, std::byte bit) {
  *reinterpret_cast<std::byte*>(&summary.mean_high) ^= bit;
}

// The checks of a model are short, and still run. Its results are all 0.
void RunModelledFill(const Launch& launch, const KernelJob& job) {
  if (launch.kernel == "gammad_stored_fill" && job.count == kLaneMultiple) {
    std::ranges::fill(Output<std::byte>(launch, BytesOf(job)), std::byte{0});
  } else if (job.count <= kBlockSize) {
    launch.execute(launch.arguments);
  }
}

bool IsShortRunOfSteps(const Launch& launch) {
  return launch.kernel == "gammad_steps" &&
         ArgumentAt<const ColumnStep*>(launch, 0)->lanes <= kBlockSize;
}

void RunFill(const Launch& launch, const Faults& faults) {
  const auto job = ArgumentAt<KernelJob>(launch, 0);
  if (faults.modelled) return RunModelledFill(launch, job);
  launch.execute(launch.arguments);
  const size_t element = SizeOf(job.dtype);
  const auto out = Output<std::byte>(launch, BytesOf(job));
  if (faults.repeat) {
    const size_t stride = launch.groups * launch.group_samples * element;
    for (size_t i = stride; i < out.size(); ++i) out[i] = out[i - stride];
  }
  if (faults.corrupt_all) {
    for (size_t i = 0; i < out.size(); i += element) out[i] ^= std::byte{1};
  } else if (faults.corrupt ||
             (faults.corrupt_each && launch.kernel == "gammad_each_fill")) {
    out[0] ^= std::byte{1};
  }
}

// Counts the first stride's samples in place of each later stride's.
void CountFirstStrideRepeatedly(const Launch& launch) {
  std::vector<Argument> arguments = launch.arguments;
  auto job = ArgumentAt<KernelJob>(launch, 0);
  for (uint64_t left = job.count; left != 0; left -= job.count) {
    job.count = std::min(left, launch.groups * launch.group_samples);
    std::memcpy(arguments[0].bytes.data(), &job, sizeof(job));
    launch.execute(arguments);
  }
}

void MoveOneCount(std::span<uint32_t> counts) {
  const auto fullest = std::max_element(counts.begin(), counts.end());
  --*fullest;
  ++*(fullest == counts.begin() ? fullest + 1 : fullest - 1);
}

// Counts only the block that the caller will check. Returns how many that
// leaves.
uint64_t CountCheckedBlock(const Launch& launch, const Binning& binning) {
  const auto whole = ArgumentAt<KernelJob>(launch, 0);
  if (binning.checked_block == 0) return whole.count;
  const Window window = WindowOf(whole, binning.checked_block - 1);
  KernelJob job = whole;
  job.offset = window.base + window.begin;
  job.count = window.end - window.begin;
  std::vector<Argument> arguments = launch.arguments;
  std::memcpy(arguments[0].bytes.data(), &job, sizeof(job));
  launch.execute(arguments);
  return whole.count - job.count;
}

// Every fault keeps the total, which would be too easy to check.
void RunHistogram(const Launch& launch, const Faults& faults) {
  const Binning& binning = *ArgumentAt<const Binning*>(launch, 1);
  const auto counts = Output<uint32_t>(launch, binning.edge_count + 1);
  if (faults.modelled) {
    const uint64_t rest = CountCheckedBlock(launch, binning);
    counts[0] += rest;
    return;
  }
  if (faults.repeat) {
    CountFirstStrideRepeatedly(launch);
  } else {
    launch.execute(launch.arguments);
  }
  if (faults.corrupt || faults.corrupt_all || faults.corrupt_histogram)
    MoveOneCount(counts);
  if (faults.corrupt_all && binning.checked_block != 0)
    MoveOneCount({counts.data() + counts.size(), counts.size()});
}

void RunModelledStoredHistogram(const Launch& launch) {
  const auto job = ArgumentAt<KernelJob>(launch, 0);
  if (job.count <= kBlockSize) return launch.execute(launch.arguments);
  Output<uint32_t>(launch, 1)[0] += job.count;
}

void RunWrongSteps(const Launch& launch) {
  const std::span steps(ArgumentAt<ColumnStep*>(launch, 0),
                        ArgumentAt<uint32_t>(launch, 1));
  for (ColumnStep& step : steps) {
    if (step.op == Op::kAdd) step.op = Op::kSubtract;
  }
  launch.execute(launch.arguments);
}

void RunReduce(const Launch& launch, const Faults& faults) {
  const auto job = ArgumentAt<KernelJob>(launch, 0);
  const auto out = Output<MomentSums>(launch, BlockCount(job));
  if (faults.modelled) {
    for (size_t i = 0; i < out.size(); ++i) {
      const Window window = WindowOf(job, FirstBlock(job) + i);
      out[i] = {};
      out[i].count = window.end - window.begin;
    }
    return;
  }
  launch.execute(launch.arguments);
  if (faults.corrupt_all) {
    for (MomentSums& summary : out) FlipMean(summary, std::byte{1});
  } else if (faults.corrupt || faults.corrupt_reduce) {
    FlipMean(out[0], std::byte{1});
  }
}

void RunMerge(const Launch& launch, const Faults& faults) {
  const auto out = Output<MomentSums>(launch, launch.groups);
  if (faults.modelled) {
    const auto* in = ArgumentAt<const MomentSums*>(launch, 0);
    const auto width = ArgumentAt<uint32_t>(launch, 1);
    for (MomentSums& merged : out) {
      merged = {};
      for (uint32_t i = 0; i < width; ++i) merged.count += in++->count;
    }
    return;
  }
  launch.execute(launch.arguments);
  // The reduce's bit would undo the flip in the summary that was given.
  if (faults.corrupt || faults.corrupt_merge) FlipMean(out[0], std::byte{2});
}

}  // namespace

void RunTampered(const Launch& launch, const Faults& faults) {
  if (launch.kernel.starts_with("gammad_") &&
      launch.kernel.ends_with("_fill")) {
    RunFill(launch, faults);
  } else if (launch.kernel == "gammad_histogram") {
    RunHistogram(launch, faults);
  } else if (launch.kernel == "gammad_reduce") {
    RunReduce(launch, faults);
  } else if (launch.kernel == "gammad_merge") {
    RunMerge(launch, faults);
  } else if (launch.kernel == "gammad_stored_histogram" && faults.modelled) {
    RunModelledStoredHistogram(launch);
  } else if (launch.kernel == "gammad_steps" && faults.corrupt_steps) {
    RunWrongSteps(launch);
  } else if (!faults.modelled || IsShortRunOfSteps(launch)) {
    launch.execute(launch.arguments);
  }
}

}  // namespace gammad::drivers
