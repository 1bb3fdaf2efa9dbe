#include "client/daemons/witness.h"

#include <algorithm>
#include <utility>

#include "engine/in_process/cpu.h"
#include "kernels/work/elements.h"

namespace gammad {
namespace {

constexpr uint64_t kWitnessValues = 64;

}  // namespace

uint64_t FirstSamples::CountOf(const Work& work, uint64_t count) {
  return std::min(
      count,
      SamplesWorth(kWitnessValues, work.model ? EffortOf(work) : work.width));
}

FirstSamples::FirstSamples(Work work, uint64_t offset, uint64_t count,
                           const cpu::Arrays& arrays)
    : work_(std::move(work)) {
  work_.offset = offset;
  work_.count = CountOf(work_, count);
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (arrays[k] == nullptr) continue;
    elements_[k].assign(arrays[k], arrays[k] + work_.count * work_.elements());
    ResolveElements(work_.operands[k], elements_[k]);
  }
}

std::shared_ptr<const Witness> FirstSamples::WitnessOf(
    std::span<const std::byte> made) && {
  made = made.first(std::min<size_t>(
      {made.size(), BytesOf(work_), kWitnessValues * sizeof(double)}));
  return std::make_shared<const Witness>(
      Witness{.matches_here = [first = std::move(*this),
                               kept = std::vector(made.begin(), made.end())] {
        return first.Match(kept);
      }});
}

bool FirstSamples::Match(std::span<const std::byte> made) const {
  if (made.empty()) return true;
  cpu::Arrays arrays = {};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!elements_[k].empty()) arrays[k] = elements_[k].data();
  }
  std::vector<std::byte> expected(BytesOf(work_));
  if (!work_.model) {
    cpu::Fill(JobFor(work_), expected.data(), arrays);
  } else if (!FillOnCpu({work_, {}, {}}, expected.data(), {}).ok()) {
    return false;
  }
  return std::equal(made.begin(), made.end(), expected.begin());
}

}  // namespace gammad
