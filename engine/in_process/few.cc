#include "engine/in_process/few.h"

#include <algorithm>

namespace gammad {

// A run never has more made than it has used, so a change wastes at most half.
// It may skip a few indices, which other distributions have taken.
void FewSamples::Make(uint64_t offset, uint64_t count, void* out) {
  constexpr uint64_t kShortRun = 32;
  if (offset - next_ > 4 * count) began_ = offset;
  next_ = offset + count;
  const uint64_t run = offset - began_;
  const uint64_t wanted = std::min(run, kMostAhead - offset % kMostAhead);
  if (run < kShortRun || wanted < 2 * count)
    return MakeJust({offset, count}, out);
  if (ahead_ == nullptr) ahead_ = std::make_unique<Bytes>();
  made_ = 0;
  MakeJust({offset, wanted}, ahead_->data());
  first_ = offset;
  made_ = wanted;
  std::memcpy(out, ahead_->data(), count * SizeOf(sample_.dtype));
}

void FewSamples::MakeJust(Range range, void* out) const {
  const auto& [distribution, scalars, reciprocals, log, dtype] = sample_;
  if (range.count == 1 && SizeOf(dtype) == sizeof(double)) {
    const double x = cpu::SampleAt(cpu::KeysFor(distribution, seed_, stream_),
                                   range.offset, sample_);
    if (dtype == Dtype::kF64) {
      *static_cast<double*>(out) = x;
    } else {
      *static_cast<int64_t*>(out) = static_cast<int64_t>(x);
    }
    return;
  }
  Work work = {distribution, {},          seed_, stream_,
               range.offset, range.count, dtype, log};
  for (size_t k = 0; k < kMostOperands; ++k) {
    work.operands[k].scalar = scalars[k];
    if ((reciprocals >> k & 1) != 0) cpu::Invert({&work.operands[k].scalar, 1});
  }
  cpu::Fill(JobFor(work), out);
}

}  // namespace gammad
