#ifndef GAMMAD_CLIENT_DAEMONS_DAEMONS_H_
#define GAMMAD_CLIENT_DAEMONS_DAEMONS_H_

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "client/daemons/connection.h"
#include "client/daemons/dns.h"
#include "client/daemons/ledger.h"

namespace gammad {

// The daemons that a client's addresses stand for. Internal to the library.
// Thread-safe.
class Daemons {
 public:
  // Takes from the environment what the options leave empty.
  static absl::StatusOr<std::shared_ptr<const Daemons>> Open(
      ClientOptions options);

  ~Daemons();

  const ClientOptions& options() const { return options_; }
  const std::vector<Address>& addresses() const { return addresses_; }
  const Dns& dns() const { return *dns_; }

  Ledger& ledger() const { return *ledger_; }

  // For the request that has this number in this process.
  RequestTag TagOf(uint64_t number, Range whole) const {
    return {absl::StrCat(salt_, "-", number), whole};
  }

  // At least one, and as many as options().max_nodes allows. Names are resolved
  // again if that was last done over two seconds ago.
  absl::StatusOr<std::vector<Connection>> Connections(
      const std::shared_ptr<Cancellation>& cancellation,
      bool for_summary = false) const;

  // How many scenarios the daemon that was last greeted runs side by side.
  uint64_t lanes() const { return lanes_; }

  // None of those answers, so this goes on to the next ones, if the cap left
  // any out. Returns how many such choices there are.
  size_t TryOthers() const;

  // Asks them at once, and returns the first answer.
  absl::StatusOr<v1::ListDevicesResponse> Greet(
      const std::shared_ptr<Cancellation>& cancellation) const;

  // Whether the one daemon is on this node, and had no healthy GPU when it was
  // last greeted. Its CPU is then this process's too.
  bool is_own_cpu() const { return own_cpu_; }

  // Whether the work may be done in this process after such a failure.
  bool MayFallBack(const absl::Status& failure) const {
    return options_.fallback && absl::IsUnavailable(failure);
  }
  // The same, for a caller that will then do so.
  bool FallBack(const absl::Status& failure) const;
  // As Client's.
  std::string FellBackFrom() const;

  // Adds advice to the failure of a first greeting.
  absl::Status Explain(const absl::Status& failure) const;

 private:
  absl::StatusOr<v1::ListDevicesResponse> GreetChosen(
      const std::shared_ptr<Cancellation>& cancellation) const;
  absl::Status Refresh() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  ClientOptions options_;
  std::vector<Address> addresses_;
  bool named_ = false;  // As against the default address.
  std::shared_ptr<Dns> dns_;
  std::unique_ptr<Ledger> ledger_ = std::make_unique<Ledger>();
  uint64_t salt_ = 0;
  mutable std::atomic<bool> fell_back_ = false;
  mutable std::atomic<bool> own_cpu_ = false;
  mutable std::atomic<uint64_t> lanes_ = 0;
  mutable bool wants_all_ ABSL_GUARDED_BY(mutex_) = false;
  mutable absl::Mutex mutex_;
  mutable std::vector<std::shared_ptr<const Channel>> channels_
      ABSL_GUARDED_BY(mutex_);
  mutable size_t known_ ABSL_GUARDED_BY(mutex_) = 0;
  mutable size_t skipped_ ABSL_GUARDED_BY(mutex_) = 0;
  mutable Stopwatch resolved_ ABSL_GUARDED_BY(mutex_);
};

// An error in a child of a process that had connected, where gRPC would hang.
absl::Status CheckNotForked();

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_DAEMONS_H_
