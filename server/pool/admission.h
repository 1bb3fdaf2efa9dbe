#ifndef GAMMAD_SERVER_POOL_ADMISSION_H_
#define GAMMAD_SERVER_POOL_ADMISSION_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/pool/tenant.h"

namespace gammad {

struct Allowance {
  uint64_t calls;
  uint64_t memory;  // In bytes.
};

// Gives back what was granted when the last copy goes.
using Reservation = std::shared_ptr<const void>;

// Counts calls and memory against their caps, for all tenants and for each.
// What does not fit is refused at once, with RESOURCE_EXHAUSTED. Thread-safe,
// and must outlive its grants.
class Admission {
 public:
  static constexpr size_t kMaxTenants = 1024;

  struct Account {
    std::shared_ptr<Tenant> tenant;
    uint64_t last_seen = 0;  // A later call gives a larger number.
    Allowance used = {0, 0};
    // Finished requests, by method and status.
    std::map<std::pair<std::string, absl::StatusCode>, uint64_t> requests;
  };

  Admission(Allowance total, Allowance each) : total_(total), each_(each) {}

  // Lowers the budget, and each tenant's cap in proportion. Call it before any
  // other thread uses this.
  void LowerMemory(uint64_t bytes);

  // A tenant is idle while no one holds this pointer or one of its grants. Past
  // kMaxTenants, the idle one that was named longest ago is forgotten.
  absl::StatusOr<std::shared_ptr<Tenant>> TenantNamed(const std::string& name);

  absl::StatusOr<Reservation> AdmitCall(const Tenant& tenant);
  // More than could ever fit is INVALID_ARGUMENT, which nobody retries.
  absl::StatusOr<Reservation> Reserve(const Tenant& tenant, uint64_t bytes);
  void CountRequest(const Tenant& tenant, const std::string& method,
                    absl::StatusCode code);

  // Refuses calls from now on, with UNAVAILABLE, and waits up to `grace` for
  // the admitted ones to end.
  void Drain(absl::Duration grace);

  bool draining() const;
  Allowance total() const { return total_; }
  Allowance used() const;
  // The most that one reservation can be.
  uint64_t LargestReservation() const {
    return std::min(total_.memory, each_.memory);
  }
  // The most that this tenant could reserve now.
  uint64_t Room(const Tenant& tenant) const;

  std::vector<Account> Accounts() const;

 private:
  // False if none is idle.
  bool ForgetIdlestTenant() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<Reservation> Take(const Tenant& tenant,
                                   uint64_t Allowance::*kind, uint64_t amount,
                                   const char* unit)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Allowance total_;
  Allowance each_;
  mutable absl::Mutex mutex_;
  Allowance used_ ABSL_GUARDED_BY(mutex_) = {0, 0};
  std::map<std::string, Account> accounts_ ABSL_GUARDED_BY(mutex_);  // By name.
  uint64_t arrivals_ ABSL_GUARDED_BY(mutex_) = 0;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_ADMISSION_H_
