// Our kernel on one CPU thread, and how it compares with the peers on one.
#include <memory>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "hwy/aligned_allocator.h"
#include "kernels/cpu/kernel.h"
#include "kernels/exact/exact.h"
#include "kernels/summaries/binning.h"
#include "kernels/work/elements.h"
#include "kernels/work/work.h"
#include "tests/bench/bench.h"
#include "tests/support/gamma_spec.h"

namespace gammad::bench {
namespace {

// Each call takes new indices, so that no branch predictor learns the samples.
std::string AddKernel(const char* work, GammaSpec spec,
                      std::function<void(const KernelJob&)> run) {
  std::string name = CaseName("thread", work, spec.dtype, spec.shape);
  spec.count = kThreadCount;
  AddCase(name, kThreadCount,
          [job = GammaJob(spec), run = std::move(run)]() mutable {
            job.offset += kThreadCount;
            run(job);
            return absl::OkStatus();
          });
  return name;
}

std::string AddThreadFill(Dtype dtype, double shape) {
  return AddKernel(
      "fill", {.shape = shape, .dtype = dtype},
      [](const KernelJob& job) { cpu::Fill(job, ThreadOutput()); });
}

std::string TargetBesideMkl(Dtype dtype, double shape) {
  const bool reference = shape > 1 && shape < 1000;
  if (dtype != Dtype::kF64) return reference ? "at least 1.7; aim 3" : "";
  return reference ? "at least 2.5; aim 4" : "aim 4";
}

void CompareWithOthers(const std::string& name,
                       const std::string& target = "") {
  const std::string rest = name.substr(name.find('/'));
  Compare(name, {"gsl" + rest, "std" + rest, "numpy" + rest, "pytorch" + rest},
          target);
}

void AddThreadElements() {
  const auto arrays = std::make_shared<std::vector<double>>(
      MixedParameters(size_t{2} * kThreadCount));
  const Operand array = {.form = Operand::Form::kArray};
  const Work work = {.operands = {array, array}, .count = kThreadCount};
  AddCase(
      "thread/fill/f64/each", kThreadCount,
      [arrays, work, job = JobFor(work)]() mutable {
        const cpu::Arrays both = {arrays->data(),
                                  arrays->data() + kThreadCount};
        GAMMAD_RETURN_IF_ERROR(ValidateElements(work, both, kThreadCount, 0));
        job.offset += kThreadCount;
        cpu::Fill(job, ThreadOutput(), both);
        return absl::OkStatus();
      });
  CompareWithOthers("thread/fill/f64/each", "at least 4");
}

}  // namespace

void* ThreadOutput() {
  static const auto kOutput = hwy::AllocateAligned<double>(kThreadCount);
  return kOutput.get();
}

void AddCpuCases() {
  AddFact("thread", absl::StrCat("the kernel ran as ", cpu::TargetName()));
  AddNativePeers();
  AddPythonPeer("numpy");
  AddPythonPeer("pytorch");
  for (const Dtype dtype : {Dtype::kF64, Dtype::kF32}) {
    for (const double shape : kShapes) {
      const std::string name = AddThreadFill(dtype, shape);
      Compare(name, {CaseName("onemkl", "fill", dtype, shape)},
              TargetBesideMkl(dtype, shape));
      CompareWithOthers(name);
    }
  }
  for (const Dtype dtype : {Dtype::kF16, Dtype::kBf16})
    CompareWithOthers(AddThreadFill(dtype, kShape));
  Compare(AddThreadFill(Dtype::kF64, 1e9), {CaseName("thread", "fill")},
          "at least 0.5");

  CompareWithOthers(AddKernel("moments", {.shape = kShape},
                              [](const KernelJob& job) { cpu::Reduce(job); }));
  CompareWithOthers(AddKernel(
      "histogram", {.shape = kShape},
      [binning =
           MakeBinning(EqualProbabilityEdges(ToWork({.shape = kShape}), 1024))
               .value(),
       counts =
           std::vector<uint32_t>(kMaxPlaces)](const KernelJob& job) mutable {
        cpu::Histogram(job, *binning, counts.data());
      }));
  AddThreadElements();
}

}  // namespace gammad::bench
