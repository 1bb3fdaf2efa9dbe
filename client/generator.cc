#include "gammad/generator.h"

#include <algorithm>

#include "client/daemons/calls.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"

namespace gammad {

Generator& Generator::operator=(Generator&& other) noexcept {
  client_ = std::move(other.client_);
  rng_ = std::move(other.rng_);
  owner_ = 0;
  run_ = 0;
  ahead_.clear();
  return *this;
}

absl::StatusOr<double> Generator::NextSlowly(const Gamma& gamma) {
  constexpr uint64_t kShortRun = 64;
  GAMMAD_RETURN_IF_ERROR(DaemonCalls::HearOfLosses(client_));
  const uintptr_t self = ThisThread();
  uintptr_t owner = owner_;
  if (owner == 0 && owner_.compare_exchange_strong(owner, self)) owner = self;
  if (owner != self) return rng_.Next(gamma);

  // Any other use of the sequence ends a run.
  const bool goes_on =
      IsAhead(gamma) && rng_.offset_.value() == first_.offset + ahead_.size();
  run_ = goes_on ? run_ + std::max<uint64_t>(ahead_.size(), 1) : 0;
  shape_ = gamma.shape;
  factor_ = Factor(gamma);
  form_ = FormOf(gamma);
  ahead_.clear();
  if (run_ < kShortRun) {
    first_.offset = rng_.offset_.value() + 1;
    return rng_.Next(gamma);
  }

  // A run never has more made than it has used, so a change wastes at most
  // half.
  GAMMAD_ASSIGN_OR_RETURN(Work work, ResolveGamma(gamma));
  GAMMAD_ASSIGN_OR_RETURN(first_, rng_.Skip(1));
  PlaceAt(first_, work);
  work.count = std::min(run_, kBlockSize - work.offset % kBlockSize);
  ahead_.resize(work.count);
  cpu::Fill(JobFor(work), ahead_.data());
  return ahead_.front();
}

}  // namespace gammad
