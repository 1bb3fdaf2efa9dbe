#include "server/pool/admission.h"

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace gammad {

absl::StatusOr<Tenant*> Admission::TenantNamed(const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  if (const auto known = tenants_.find(name); known != tenants_.end())
    return &known->second;
  if (tenants_.size() >= kMaxTenants) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the daemon has seen its limit of ", kMaxTenants, " tenants"));
  }
  Tenant* tenant = &tenants_[name];
  tenant->name = name;
  accounts_[tenant].tenant = tenant;
  return tenant;
}

absl::StatusOr<Grant> Admission::Take(const Tenant& tenant,
                                      uint64_t Allowance::*kind,
                                      uint64_t amount, const char* unit) {
  uint64_t* const own = &(accounts_[&tenant].used.*kind);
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
  return Grant(this, [this, own, kind, amount](const void*) {
    const absl::MutexLock lock(&mutex_);
    *own -= amount;
    used_.*kind -= amount;
  });
}

absl::StatusOr<Grant> Admission::AdmitCall(const Tenant& tenant) {
  const absl::MutexLock lock(&mutex_);
  if (draining_) return absl::UnavailableError("the daemon is stopping");
  return Take(tenant, &Allowance::calls, 1, "calls");
}

absl::StatusOr<Grant> Admission::Reserve(const Tenant& tenant, uint64_t bytes) {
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
  ++accounts_[&tenant].requests[{method, code}];
}

void Admission::Drain(absl::Duration grace) {
  const absl::MutexLock lock(&mutex_);
  draining_ = true;
  mutex_.AwaitWithTimeout(
      absl::Condition(
          +[](Allowance* used) { return used->calls == 0; }, &used_),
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
                  each_.memory - accounts_.at(&tenant).used.memory);
}

std::vector<Admission::Account> Admission::Accounts() const {
  const absl::MutexLock lock(&mutex_);
  std::vector<Account> accounts;
  accounts.reserve(accounts_.size());
  for (const auto& [tenant, account] : accounts_) accounts.push_back(account);
  return accounts;
}

}  // namespace gammad
