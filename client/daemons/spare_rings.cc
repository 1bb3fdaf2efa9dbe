#include "client/daemons/spare_rings.h"

#include <sys/socket.h>

#include <algorithm>

#include "grpc/support/time.h"

namespace gammad {
namespace {

// Hundreds of times as long as a new ring takes.
constexpr absl::Duration kKeepSpareFor = absl::Seconds(1);

}  // namespace

// Closing would not do: a child that was forked meanwhile shares the socket.
MappedRing::~MappedRing() {
  samples.reset();
  arrays.reset();
  shutdown(socket.get(), SHUT_RDWR);
}

void SpareRings::Keep(std::unique_ptr<MappedRing> ring) {
  const absl::MutexLock lock(&mutex_);
  spares_.push_front({std::move(ring)});
  if (!alarm_) SetAlarm();
}

std::unique_ptr<MappedRing> SpareRings::Take(bool with_arrays) {
  const absl::MutexLock lock(&mutex_);
  const auto found = std::ranges::find(
      spares_, with_arrays,
      [](const Spare& spare) { return spare.ring->arrays != nullptr; });
  if (found == spares_.end()) return nullptr;
  std::unique_ptr<MappedRing> ring = std::move(found->ring);
  spares_.erase(found);
  return ring;
}

void SpareRings::SetAlarm() {
  const absl::Duration left = kKeepSpareFor - spares_.back().idle.Elapsed();
  // Never in the past, where gRPC might call back on this thread.
  alarm_.emplace().Set(
      gpr_time_from_millis(
          std::max<int64_t>(absl::ToInt64Milliseconds(left), 0) + 50,
          GPR_TIMESPAN),
      [weak = weak_from_this()](bool) {
        if (const auto self = weak.lock()) self->DropIdle();
      });
}

void SpareRings::DropIdle() {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(spares_, [](const Spare& spare) {
    return spare.idle.Elapsed() >= kKeepSpareFor;
  });
  alarm_.reset();
  if (!spares_.empty()) SetAlarm();
}

}  // namespace gammad
