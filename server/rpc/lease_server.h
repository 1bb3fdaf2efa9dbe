#ifndef GAMMAD_SERVER_RPC_LEASE_SERVER_H_
#define GAMMAD_SERVER_RPC_LEASE_SERVER_H_

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/descriptor.h"
#include "server/pool/admission.h"
#include "server/pool/ring.h"

namespace gammad {

// The daemon's side of the descriptor socket. It never reads what a client
// sends: a byte, like a hang-up, ends the lease. Thread-safe.
class LeaseServer {
 public:
  // Listens on an abstract name and on `paths`, for the daemon's user, root and
  // the members of `group`. Past `most_leases`, the oldest without a ring ends.
  static absl::StatusOr<std::unique_ptr<LeaseServer>> Start(
      std::vector<std::string> paths, std::optional<gid_t> group,
      size_t most_leases);
  ~LeaseServer();

  const std::string& abstract_name() const { return abstract_name_; }

  // Gives the lease to one call, with the memory that its last call left, if
  // there was one. Two calls that wrote one ring would get a device blamed.
  absl::StatusOr<std::shared_ptr<RingMemory>> Claim(const std::string& lease);

  // Keeps a ring's charge, in place of the last, until the client closes the
  // lease or dies.
  absl::Status Charge(const std::string& lease, Reservation charge);

  // No device will write the memory again, so the lease may be claimed anew.
  void Release(const std::string& lease, std::shared_ptr<RingMemory> memory);

  absl::Status Send(const std::string& lease,
                    const std::vector<Descriptor>& descriptors);

 private:
  struct Lease {
    Descriptor socket;
    Reservation charge;
    uint64_t number;
    bool claimed = false;
    std::shared_ptr<RingMemory> idle = nullptr;
  };

  LeaseServer() = default;
  absl::Status Watch(const Descriptor& descriptor) const;
  void Serve();
  void Accept(int listener);
  // Gives its idle memory, which takes a driver a while to unpin.
  std::shared_ptr<RingMemory> Drop(int socket)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::string abstract_name_;
  std::vector<std::string> paths_;
  std::optional<gid_t> group_;
  size_t most_leases_ = 0;
  Descriptor events_;
  Descriptor stop_;
  std::vector<Descriptor> listeners_;
  absl::Mutex mutex_;
  std::map<std::string, Lease> leases_ ABSL_GUARDED_BY(mutex_);
  uint64_t accepted_ ABSL_GUARDED_BY(mutex_) = 0;
  std::thread thread_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_LEASE_SERVER_H_
