#include "server/pool/admission.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace gammad {

void Admission::LowerMemory(uint64_t bytes) {
  if (bytes >= total_.memory) return;
  const double share = 1.0 * LargestReservation() / total_.memory;
  each_.memory = std::max<uint64_t>(share * bytes,
                                    std::min<uint64_t>(each_.memory, 32 << 20));
  total_.memory = bytes;
}

absl::StatusOr<std::shared_ptr<Tenant>> Admission::TenantNamed(
    const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  if (!accounts_.contains(name) && accounts_.size() >= kMaxTenants &&
      !ForgetIdlestTenant()) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the daemon has its limit of ", kMaxTenants, " busy tenants"));
  }
  Account& account = accounts_[name];
  if (account.tenant == nullptr) {
    account.tenant = std::make_shared<Tenant>();
    account.tenant->name = name;
  }
  account.last_seen = ++arrivals_;
  return account.tenant;
}

bool Admission::ForgetIdlestTenant() {
  const auto busy = [](const Account& account) {
    return account.tenant.use_count() > 1;
  };
  const auto idlest =
      std::ranges::min_element(accounts_, {}, [&busy](const auto& entry) {
        return std::pair(busy(entry.second), entry.second.last_seen);
      });
  if (busy(idlest->second)) return false;
  accounts_.erase(idlest);
  return true;
}

absl::StatusOr<Reservation> Admission::Take(const Tenant& tenant,
                                            uint64_t Allowance::*kind,
                                            uint64_t amount, const char* unit) {
  Account& account = accounts_.at(tenant.name);
  uint64_t* const own = &(account.used.*kind);
  if (amount > each_.*kind - *own) {
    return absl::ResourceExhaustedError(
        absl::StrCat("tenant ", Quoted(tenant.name), " has ", *own, " of its ",
                     each_.*kind, " ", unit, " in use, and asks for ", amount));
  }
  if (amount > total_.*kind - used_.*kind) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the daemon has ", used_.*kind, " of its ", total_.*kind,
                     " ", unit, " in use, and is asked for ", amount));
  }
  *own += amount;
  used_.*kind += amount;
  return Reservation(
      this, [this, keep = account.tenant, own, kind, amount](const void*) {
        const absl::MutexLock lock(&mutex_);
        *own -= amount;
        used_.*kind -= amount;
      });
}

absl::StatusOr<Reservation> Admission::AdmitCall(const Tenant& tenant) {
  const absl::MutexLock lock(&mutex_);
  if (draining_) return absl::UnavailableError("the daemon is stopping");
  return Take(tenant, &Allowance::calls, 1, "calls");
}

absl::StatusOr<Reservation> Admission::Reserve(const Tenant& tenant,
                                               uint64_t bytes) {
  if (bytes > LargestReservation()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the request needs ", bytes,
                     " bytes of buffers; the memory budget allows ",
                     LargestReservation(), ", so ask for a smaller batch"));
  }
  const absl::MutexLock lock(&mutex_);
  return Take(tenant, &Allowance::memory, bytes, "bytes");
}

void Admission::CountRequest(const Tenant& tenant, const std::string& method,
                             absl::StatusCode code) {
  const absl::MutexLock lock(&mutex_);
  ++accounts_.at(tenant.name).requests[{method, code}];
}

void Admission::Drain(absl::Duration grace) {
  const absl::MutexLock lock(&mutex_);
  draining_ = true;
  // A ring outlasts its call, and its client has a last question before it lets
  // go.
  mutex_.AwaitWithTimeout(absl::Condition(
                              +[](Allowance* used) {
                                return used->calls == 0 && used->memory == 0;
                              },
                              &used_),
                          grace);
}

bool Admission::draining() const {
  const absl::MutexLock lock(&mutex_);
  return draining_;
}

Allowance Admission::used() const {
  const absl::MutexLock lock(&mutex_);
  return used_;
}

uint64_t Admission::Room(const Tenant& tenant) const {
  const absl::MutexLock lock(&mutex_);
  return std::min(total_.memory - used_.memory,
                  each_.memory - accounts_.at(tenant.name).used.memory);
}

std::vector<Admission::Account> Admission::Accounts() const {
  const absl::MutexLock lock(&mutex_);
  std::vector<Account> accounts;
  accounts.reserve(accounts_.size());
  for (const auto& [name, account] : accounts_) accounts.push_back(account);
  return accounts;
}

}  // namespace gammad
