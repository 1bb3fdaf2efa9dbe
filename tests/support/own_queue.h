#ifndef GAMMAD_TESTS_SUPPORT_OWN_QUEUE_H_
#define GAMMAD_TESTS_SUPPORT_OWN_QUEUE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/driver_api/api.h"
#include "gammad/device_queue.h"

namespace gammad {

// A simulation's own context and queue on the first device of a vendor. Only
// Download waits. A driver's error ends the test program.
class OwnQueue {
 public:
  virtual ~OwnQueue() = default;

  virtual DeviceQueue queue() const = 0;

  // It is never freed.
  virtual std::byte* Allocate(size_t bytes) = 0;
  // `from` must last until the next Download.
  virtual void Upload(std::byte* to, std::span<const std::byte> from) = 0;
  virtual std::vector<std::byte> Download(const std::byte* from,
                                          size_t bytes) = 0;

  // Records what `work` adds to the queue, and returns a function that adds it
  // again. Null if the vendor has no graphs, or `work` has spoilt the capture.
  virtual std::function<void()> Capture(const std::function<void()>&) {
    return nullptr;
  }
};

absl::StatusOr<std::unique_ptr<OwnQueue>> OpenStream(
    const absl::StatusOr<const driver_api::Api*>& api);
absl::StatusOr<std::unique_ptr<OwnQueue>> OpenLevelZeroQueue();

}  // namespace gammad

#endif  // GAMMAD_TESTS_SUPPORT_OWN_QUEUE_H_
