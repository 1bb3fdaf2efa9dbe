#include "engine/checks/model_check.h"

#include <bit>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/checks/fingerprint.h"
#include "engine/checks/known_answers.h"
#include "engine/cpu/cpu_device.h"
#include "engine/models/run.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/kernel.h"

namespace gammad {
namespace {

// It takes every Op, and draws only gammas of whole columns.
struct KnownModel {
  const char* text;
  std::array<double, 6> table;
  uint64_t seed, offset, count;
  std::array<uint64_t, kDtypes.size()> digests;
};
constexpr KnownModel kKnownModel =
#include "engine/checks/known_model.inc"
    ;

using Bytes = std::vector<std::byte>;

absl::StatusOr<Bytes> KnownModelOn(Queue& queue, Work work) {
  static constexpr auto& kValues = kKnownModel.table;
  const auto table = std::make_shared<const std::vector<double>>(
      kValues.begin(), kValues.end());
  GAMMAD_ASSIGN_OR_RETURN(
      auto program,
      model::Compile(kKnownModel.text, {{"t", {0, table, {2, 3}}}}));
  GAMMAD_RETURN_IF_ERROR(model::BindModel(std::move(program), "", work));
  ScenarioRun run(work, queue, 16 << 20);
  GAMMAD_RETURN_IF_ERROR(run.Finish());
  Bytes all;
  const uint64_t most = queue.limits().fill_bytes / SampleBytes(work);
  for (uint64_t done = 0; !run.failed() && done < work.count; done += most) {
    GAMMAD_ASSIGN_OR_RETURN(
        const Bytes some,
        run.Fetch({work.offset + done, std::min(most, work.count - done)}));
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

absl::Status CompareKnownModel(Queue& queue, uint64_t count) {
  const Work work = {.seed = DrawSeed(), .offset = 77, .count = count};
  GAMMAD_ASSIGN_OR_RETURN(const Bytes made, KnownModelOn(queue, work));
  GAMMAD_ASSIGN_OR_RETURN(const Bytes expected,
                          KnownModelOn(*NewCpuQueue(), work));
  if (made == expected) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(
      "a model's steps differ from the CPU's (the seed is ", work.seed, ")"));
}

ColumnStep StepOf(Op op, uint32_t out, uint32_t lanes, uint32_t a, double b,
                  double c) {
  return {{0, b, c, 0}, {a, kNoPlace, kNoPlace, kNoPlace}, op, out, lanes,
          kNoPlace};
}

// The job's samples, as a tape makes them. A list has every `spacing`-th index.
absl::StatusOr<Bytes> FillOn(Queue& queue, KernelJob job, Operation operation,
                             double spacing) {
  const uint32_t lanes = job.count;
  const uint32_t stride = Padded(lanes);
  Tape tape;
  ColumnFill fill = {.job = job};
  if (operation == Operation::kListedFill) {
    fill.indices = stride;
    fill.job.offset = 0;
    tape.steps = {StepOf(Op::kNumber, stride, lanes, kNoPlace, 0, 0),
                  StepOf(Op::kAddress, stride, lanes, stride, spacing, 0),
                  StepOf(Op::kIndexBits, stride, lanes, stride,
                         std::bit_cast<double>(job.offset), 0)};
  }
  for (uint32_t k = 0; k < kMostOperands; ++k) {
    if (StrideOf(job, k) == 0) continue;
    const uint32_t place = fill.operands[k] = (2 + k) * stride;
    tape.steps.push_back(StepOf(Op::kCopy, place, lanes, kNoPlace, 0, 0));
    tape.steps.back().numbers[0] = job.scalars[k];
  }
  fill.after_steps = tape.steps.size();
  tape.fills = {fill};
  GAMMAD_ASSIGN_OR_RETURN(
      const Buffer memory,
      queue.LendColumns((2 + kMostOperands) * sizeof(double) * stride, {}));
  const cpu::DefaultFloatMode mode;
  GAMMAD_RETURN_IF_ERROR(
      queue.Play(tape, reinterpret_cast<double*>(memory.get())).status());
  KernelJob stored = SliceOf(JobFor({kNormal, {{{0}, {1}}}}), 0, lanes);
  stored.stored = std::bit_cast<uint64_t>(memory.get()) + 1;
  const auto made = std::make_shared<Bytes>(BytesOf(stored));
  GAMMAD_RETURN_IF_ERROR(
      queue.Fill(stored, {Memory::kHost, {made, made->data()}}));
  return *made;
}

absl::Status CompareFill(Queue& queue, Module module, uint64_t count) {
  Work work = {.distribution = module.distribution,
               .seed = DrawSeed(),
               .offset = (uint64_t{1} << 32) - 1001,
               .count = count};
  const auto parameters = InfoOf(work.distribution).parameters();
  for (size_t k = 0; k < parameters.size(); ++k)
    work.operands[k] = {parameters[k].examples[work.seed % 2]};
  KernelJob job = JobFor(work);
  if (module.operation != Operation::kFill)
    job.arrays = (1 << parameters.size()) - 1;
  GAMMAD_ASSIGN_OR_RETURN(const Bytes made,
                          FillOn(queue, job, module.operation, 7));
  GAMMAD_ASSIGN_OR_RETURN(const Bytes expected,
                          FillOn(*NewCpuQueue(), job, module.operation, 7));
  if (made == expected) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("a model's draws of ", InfoOf(work.distribution).name,
                   " differ from the CPU's (the seed is ", work.seed, ")"));
}

absl::Status TestListedFill(Queue& queue, DistributionNumber distribution) {
  for (const KnownAnswer& answer : KnownAnswers(distribution)) {
    if (answer.work.dtype != Dtype::kF64) continue;
    GAMMAD_ASSIGN_OR_RETURN(
        const Bytes made,
        FillOn(queue, JobFor(answer.work), Operation::kListedFill, 1));
    if (Digest(made) == answer.digest) continue;
    return absl::DataLossError(
        absl::StrCat("wrong listed samples for the known answer '", answer.name,
                     "', of ", InfoOf(distribution).name));
  }
  return absl::OkStatus();
}

}  // namespace

Module ModuleOf(const ColumnFill& fill) {
  return {fill.job.distribution, fill.indices != kNoPlace
                                     ? Operation::kListedFill
                                     : FillOperationOf(fill.job)};
}

absl::Status TestForModels(Queue& queue, Module module, uint64_t stride) {
  // As far past the first stride as a column can go.
  const uint64_t wide =
      std::min<uint64_t>(stride * 5 / 2, queue.limits().lanes);
  if (module.operation == Operation::kListedFill) {
    GAMMAD_RETURN_IF_ERROR(TestListedFill(queue, module.distribution));
    return wide == 0 ? absl::OkStatus() : CompareFill(queue, module, wide);
  }
  for (size_t i = 0; i < kDtypes.size(); ++i) {
    GAMMAD_ASSIGN_OR_RETURN(const Bytes made,
                            KnownModelOn(queue, {.seed = kKnownModel.seed,
                                                 .offset = kKnownModel.offset,
                                                 .count = kKnownModel.count,
                                                 .dtype = kDtypes[i]}));
    if (Digest(made) != kKnownModel.digests[i])
      return absl::DataLossError("wrong scenarios for the known model");
  }
  return wide == 0 ? absl::OkStatus() : CompareKnownModel(queue, wide);
}

absl::Status ProbeForModels(Queue& queue, Module module) {
  return module.operation == Operation::kColumns
             ? CompareKnownModel(queue, 64)
             : CompareFill(queue, module, 64);
}

uint64_t ModelFingerprint() {
  static const uint64_t kFingerprint = [] {
    std::vector<uint64_t> digests = {kKnownModel.digests[0]};
    for (const DistributionInfo& info : kTable)
      digests.push_back(Fingerprint(info.number));
    return Digest(std::as_bytes(std::span(digests)));
  }();
  return kFingerprint;
}

}  // namespace gammad
