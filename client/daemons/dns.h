#ifndef GAMMAD_CLIENT_DAEMONS_DNS_H_
#define GAMMAD_CLIENT_DAEMONS_DNS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "common/address.h"

namespace gammad {

// Finds the daemons behind a client's addresses. A name keeps its last good
// answer, so a name service that fails or hangs for a while disturbs no call.
// Internal to the library. Thread-safe.
class Dns : public std::enable_shared_from_this<Dns> {
 public:
  struct Target {
    // Numeric, if the name has ever had several addresses. Otherwise it is as
    // the caller gave it, and gRPC resolves it.
    Address address;
    std::string name;  // The host as the caller gave it.
  };

  // Without `expand`, each address stands for itself.
  Dns(const std::vector<Address>& addresses, bool expand);

  // Looks the names up on a thread of their own, unless that is under way. The
  // first call waits for the answers, and later ones only for a moment.
  void Update();

  std::vector<Target> Targets() const;

  // Whether the name service has asked to be tried again later.
  bool failing_for_now() const;

 private:
  void LookUp();

  const std::vector<Address> given_;
  const bool has_names_;
  mutable absl::Mutex mutex_;
  // For each given address.
  std::vector<std::vector<Address>> found_ ABSL_GUARDED_BY(mutex_);
  bool idle_ ABSL_GUARDED_BY(mutex_) = true;
  bool has_run_ ABSL_GUARDED_BY(mutex_) = false;
  bool failing_for_now_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_DNS_H_
