#ifndef GAMMAD_SERVER_POOL_POOL_H_
#define GAMMAD_SERVER_POOL_POOL_H_

#include <cstddef>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/blocking_counter.h"
#include "server/backends/device.h"
#include "server/pool/buffer_cache.h"
#include "server/pool/scheduler.h"
#include "server/pool/selection.h"

namespace gammad {

// The devices that a selection could come to use: with `auto`, all of them.
absl::StatusOr<Devices> FindDevices(const Selection& selection,
                                    const BackendOptions& options);

// A node's devices, and the threads that serve them. Thread-safe.
class Pool {
 public:
  // Returns when every device has passed its self-test or been quarantined.
  // Fails if `selection`, the default of requests, is then not met.
  static absl::StatusOr<std::unique_ptr<Pool>> Start(Devices devices,
                                                     Selection selection);
  ~Pool();

  // The devices for a request's list, which may be empty.
  absl::StatusOr<Selection> Select(const std::vector<std::string>& list) const;

  // Ends every task and waits for the threads.
  void Stop();

  Scheduler& scheduler() { return scheduler_; }
  BufferCache& buffers() { return *buffers_; }

 private:
  Pool(Devices devices, Selection selection);

  // A device's first thread: proves it, then serves it along with the others.
  void Keep(size_t device);

  const Devices devices_;
  const Selection selection_;
  const std::shared_ptr<BufferCache> buffers_ = std::make_shared<BufferCache>();
  Scheduler scheduler_;
  absl::BlockingCounter untested_;
  std::vector<std::jthread> keepers_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_POOL_H_
