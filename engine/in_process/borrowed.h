// A context that belongs to the caller. Each vendor has one such class.
#ifndef GAMMAD_ENGINE_IN_PROCESS_BORROWED_H_
#define GAMMAD_ENGINE_IN_PROCESS_BORROWED_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "engine/gpu/gpu_context.h"
#include "gammad/device_queue.h"

namespace gammad {

// Thread-safe. `queue` is always a DeviceQueue's handle.
class Borrowed {
 public:
  Borrowed(DeviceInfo info, std::shared_ptr<GpuContext> context)
      : info_(std::move(info)), context_(std::move(context)) {}
  virtual ~Borrowed() = default;

  const DeviceInfo& info() const { return info_; }
  const std::shared_ptr<GpuContext>& context() const { return context_; }

  // False if a kernel on that queue would fault at this address.
  virtual bool CanReach(void* queue, const void* address) = 0;

  // Whether the queue records its commands, to run them any number of times.
  virtual bool IsRecording(void* queue) = 0;

  // Waits for all that the queue has been given.
  virtual absl::Status Await(void* queue) = 0;

  // While the result lives, the calling thread may allocate, load and wait on
  // streams of its own without spoiling a graph that is being captured.
  virtual std::shared_ptr<void> StepOutOfCapture() { return nullptr; }

 private:
  const DeviceInfo info_;
  const std::shared_ptr<GpuContext> context_;
};

// Equal for the queues of one device in one context.
using ContextKey = std::pair<uint64_t, uint64_t>;

struct Borrower {
  // It is quick, and safe during a capture.
  absl::StatusOr<ContextKey> (*identify)(const DeviceQueue&);
  absl::StatusOr<std::unique_ptr<Borrowed>> (*borrow)(const DeviceQueue&);
};

Borrower CudaBorrower();
Borrower HipBorrower();
Borrower LevelZeroBorrower();
Borrower SyclBorrower();

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_BORROWED_H_
