#include "engine/in_process/few.h"

#include <algorithm>

#include "engine/in_process/cpu.h"

namespace gammad {

bool FewSamples::Begin(DistributionNumber distribution) {
  if (!PrepareCpu(distribution).ok()) return false;
  sample_.distribution = distribution;
  Follow(0, 0);
  return true;
}

void FewSamples::Follow(uint64_t seed, uint64_t stream) {
  seed_ = seed;
  stream_ = stream;
  keys_ = cpu::KeysFor(sample_.distribution, seed, stream);
  Forget();
}

// A run never has more made than it has used, so a change wastes at most half.
void FewSamples::MakeAhead(Range range, void* out) {
  const auto [offset, count] = range;
  const uint64_t wanted =
      std::min(offset - began_, kMostAhead - offset % kMostAhead);
  if (wanted < 2 * count) return MakeJust(range, out);
  if (ahead_ == nullptr) ahead_ = std::make_unique<Bytes>();
  made_ = 0;
  MakeByAFill({offset, wanted}, ahead_->data());
  first_ = offset;
  made_ = wanted;
  std::memcpy(out, ahead_->data(), count * SizeOf(sample_.dtype));
}

void FewSamples::MakeByAFill(Range range, void* out) const {
  const auto& [distribution, scalars, reciprocals, log, dtype] = sample_;
  Work work = {distribution, {},          seed_, stream_,
               range.offset, range.count, dtype, log};
  for (size_t k = 0; k < kMostOperands; ++k) {
    work.operands[k].scalar = scalars[k];
    if ((reciprocals >> k & 1) != 0) cpu::Invert({&work.operands[k].scalar, 1});
  }
  cpu::Fill(JobFor(work), out);
}

}  // namespace gammad
