#ifndef GAMMAD_CLIENT_DAEMONS_CALLS_H_
#define GAMMAD_CLIENT_DAEMONS_CALLS_H_

#include <memory>
#include <string>
#include <vector>

#include "client/resolve.h"
#include "engine/summaries/accumulators.h"
#include "gammad/client.h"

namespace gammad {

// Resolved work, on a client's daemons. To them, all its calls are one request,
// which `gammactl cancel` ends for good. Internal to the library. Thread-safe.
class DaemonCalls {
 public:
  DaemonCalls(const Client& client, std::vector<std::string> devices)
      : daemons_(client.daemons_),
        cancellation_(client.cancellation_),
        devices_(std::move(devices)) {}

  // DATA_LOSS, once, if a GPU that served the client has since proved faulty.
  // It is for work that needs no daemon, and takes nanoseconds.
  static absl::Status HearOfLosses(const Client& client);

  // Whether a fill is made in this process, which is quicker for a few samples,
  // and for any number if the daemon is on this node and has no GPU.
  bool FillsInProcess(const Work& work) const;

  // Only a fill in this process reports its progress.
  absl::Status Fill(const BoundWork& bound, void* out,
                    const Progress& progress = {}) const;

  absl::StatusOr<std::unique_ptr<BatchReader>> Read(
      const BoundWork& bound, const SampleOptions& options) const;

  // As a Venue. The summary is asked for in pieces that meet between blocks and
  // take a fraction of a second each. So it shows progress, can be cancelled,
  // spreads over daemons, and loses only a piece with one of them.
  absl::Status operator()(AnyAccumulator sum, const Progress& progress) const;

 private:
  static uint64_t NextNumber();

  std::shared_ptr<const Daemons> daemons_;
  std::shared_ptr<Cancellation> cancellation_;
  std::vector<std::string> devices_;
  uint64_t number_ = NextNumber();
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_CALLS_H_
