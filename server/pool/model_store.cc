#include "server/pool/model_store.h"

#include <algorithm>
#include <utility>

namespace gammad {

ModelStore::ModelStore(Admission& admission, absl::Duration patience)
    : admission_(admission), patience_(patience) {}

ModelStore::~ModelStore() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
}

void ModelStore::Trim(const Tenant& tenant, uint64_t bytes) {
  const absl::MutexLock lock(&mutex_);
  uint64_t held = 0;
  kept_.remove_if([&](const Kept& one) {
    return one.tenant == &tenant && one.is_idle() &&
           (held += model::BytesOf(*one.program)) > bytes;
  });
}

absl::StatusOr<Reservation> ModelStore::Reserve(const Tenant& tenant,
                                                uint64_t bytes) {
  // A simulation that sends new data at each step leaves a trail.
  Trim(tenant, admission_.LargestReservation() / 16);
  if (admission_.Room(tenant) / 2 < bytes) Trim(tenant, 0);
  return admission_.Reserve(tenant, bytes);
}

void ModelStore::Add(const Tenant& tenant, std::string digest,
                     model::SharedProgram program, Reservation charge) {
  if (Find(tenant, digest).ok()) return;
  const auto both =
      std::make_shared<std::pair<model::SharedProgram, Reservation>>(
          std::move(program), std::move(charge));
  const absl::MutexLock lock(&mutex_);
  kept_.push_front({&tenant, std::move(digest), {both, both->first.get()}});
  if (!dropper_.joinable())
    dropper_ = std::jthread(&ModelStore::DropUnused, this);
}

absl::StatusOr<model::SharedProgram> ModelStore::Find(
    const Tenant& tenant, absl::string_view digest) {
  const absl::MutexLock lock(&mutex_);
  const auto found = std::ranges::find_if(kept_, [&](const Kept& one) {
    return one.tenant == &tenant && one.digest == digest;
  });
  if (found == kept_.end())
    return absl::NotFoundError(
        "the daemon keeps no model with this digest; send it with KeepModel");
  found->unused = {};
  kept_.splice(kept_.begin(), kept_, found);
  return found->program;
}

// A daemon that is stopping waits for all of its memory to come back.
void ModelStore::DropUnused() {
  const auto has_work = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !kept_.empty();
  };
  const absl::MutexLock lock(&mutex_);
  do {
    mutex_.Await(absl::Condition(&has_work));
    const bool draining = admission_.draining();
    kept_.remove_if([&](Kept& one) {
      if (!one.is_idle()) one.unused = {};
      return draining || one.unused.Elapsed() > patience_;
    });
  } while (!mutex_.AwaitWithTimeout(absl::Condition(&stopping_),
                                    absl::Milliseconds(200)));
}

}  // namespace gammad
