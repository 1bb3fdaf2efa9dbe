// Streams. The legacy default stream is one like any other: it orders only
// itself.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_STREAM_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_STREAM_H_

#include <cuda.h>

#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "tests/drivers/common/scheduler.h"
#include "tests/drivers/cuda/capture.h"
#include "tests/drivers/cuda/context.h"

namespace gammad::drivers::cuda {

// Thread-safe.
class Stream {
 public:
  static constexpr char kName[] = "stream";

  explicit Stream(std::shared_ptr<Context> context)
      : context_(std::move(context)) {}

  const Context& context() const { return *context_; }

  // The command runs after this stream's earlier ones, and no others. During a
  // capture it joins the graph instead.
  CUresult Enqueue(Command command);

  // Waits for the commands so far, or gives CUDA_ERROR_NOT_READY.
  CUresult Wait(absl::Duration timeout);

  // Null unless one is under way.
  std::shared_ptr<Capture> capture();
  // Returns the one before.
  std::shared_ptr<Capture> SetCapture(std::shared_ptr<Capture> capture);

 private:
  const std::shared_ptr<Context> context_;
  absl::Mutex mutex_;
  std::shared_ptr<Task> last_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<Capture> capture_ ABSL_GUARDED_BY(mutex_);
};

// Fails as GetCurrent does, or if the stream is of another context.
CUresult GetStream(CUstream handle, std::shared_ptr<Stream>& stream);

// Drops the default stream of a context that is going away.
void ForgetDefaultStream(const Context& context);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_STREAM_H_
