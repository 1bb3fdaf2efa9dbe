#include "client/daemons/dns.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gammad {
namespace {

bool IsName(const Address& address) {
  in_addr ipv4{};
  return !address.is_unix() && !address.IsLoopback() &&
         !address.host.starts_with('[') &&
         inet_pton(AF_INET, address.host.c_str(), &ipv4) != 1;
}

// Those of one family, since a host with both is still one daemon. UNAVAILABLE
// if the name service may do better later.
absl::StatusOr<std::vector<Address>> NumericAddresses(const Address& address) {
  GAMMAD_ASSIGN_OR_RETURN(const HostNames names, LookUpHost(address));
  std::vector<Address> found;
  for (const addrinfo* each = names.get(); each; each = each->ai_next) {
    const std::optional<Address> numeric = NumericAddress(each->ai_addr);
    if (numeric && each->ai_family == names->ai_family)
      found.push_back(*numeric);
  }
  return found;
}

}  // namespace

Dns::Dns(const std::vector<Address>& addresses, bool expand)
    : given_(addresses),
      has_names_(expand && std::ranges::any_of(addresses, IsName)) {
  for (const Address& address : given_) found_.push_back({address});
}

void Dns::Update() {
  const absl::MutexLock lock(&mutex_);
  if (!has_names_ || !idle_) return;
  // Detached, since a lookup cannot be cancelled and must not hold up an exit.
  std::thread(&Dns::LookUp, shared_from_this()).detach();
  idle_ = false;
  mutex_.AwaitWithTimeout(
      absl::Condition(&idle_),
      has_run_ ? absl::Milliseconds(100) : absl::InfiniteDuration());
}

void Dns::LookUp() {
  bool failing_for_now = false;
  for (size_t i = 0; i < given_.size(); ++i) {
    if (!IsName(given_[i])) continue;
    absl::StatusOr<std::vector<Address>> answer = NumericAddresses(given_[i]);
    failing_for_now = failing_for_now || absl::IsUnavailable(answer.status());
    const absl::MutexLock lock(&mutex_);
    const size_t fewest = found_[i].front() == given_[i] ? 2 : 1;
    if (answer.ok() && answer->size() >= fewest) found_[i] = *std::move(answer);
  }
  const absl::MutexLock lock(&mutex_);
  failing_for_now_ = failing_for_now;
  idle_ = has_run_ = true;
}

std::vector<Dns::Target> Dns::Targets() const {
  const absl::MutexLock lock(&mutex_);
  std::vector<Target> targets;
  for (size_t i = 0; i < given_.size(); ++i) {
    for (const Address& address : found_[i])
      targets.push_back({address, given_[i].host});
  }
  return targets;
}

bool Dns::failing_for_now() const {
  const absl::MutexLock lock(&mutex_);
  return failing_for_now_;
}

}  // namespace gammad
