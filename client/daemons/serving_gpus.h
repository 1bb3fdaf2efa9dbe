#ifndef GAMMAD_CLIENT_DAEMONS_SERVING_GPUS_H_
#define GAMMAD_CLIENT_DAEMONS_SERVING_GPUS_H_

#include <map>
#include <set>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "client/daemons/daemons.h"
#include "common/stopwatch.h"

namespace gammad {

// The GPUs that have served one request, by daemon. A daemon fails a running
// call itself when one of them proves faulty. This covers a request that spans
// several calls. Internal to the library. Thread-safe.
class ServingGpus {
 public:
  // The ledger must outlive it.
  explicit ServingGpus(Ledger& ledger) : ledger_(ledger) {}

  void Add(const Address& daemon, const std::set<std::string>& devices);

  // Asks the daemon about those that are its own. DATA_LOSS if one has given
  // wrong bits since this object was made. Any other error means that the
  // daemon did not say, which is not a pass.
  absl::Status Check(const Connection& connection) const;

  // What the request ends with, or goes on with if that is OK: `outcome`,
  // unless the ledger has a loss. One that another call has reported counts
  // too, if it is of these GPUs.
  absl::Status Conclude(const absl::Status& outcome) const;

 private:
  Ledger& ledger_;
  const Stopwatch age_;
  mutable absl::Mutex mutex_;
  std::map<std::string, std::set<std::string>> gpus_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_SERVING_GPUS_H_
