#include "tests/drivers/cuda/stream.h"

#include <bit>
#include <map>
#include <vector>

#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/registry.h"

namespace gammad::drivers::cuda {
namespace {

using Streams = Registry<CUstream, Stream>;

CUresult Wait(CUstream handle, absl::Duration timeout) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  stream->context().device.Count("wait", std::bit_cast<uintptr_t>(handle));
  if (const auto capture = stream->capture()) {
    capture->spoiled = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  if (const CUresult error = CheckOutsideCapture()) return error;
  return stream->Wait(timeout);
}

struct DefaultStreams {
  static DefaultStreams& Get() {
    static auto* const all = new DefaultStreams;
    return *all;
  }

  absl::Mutex mutex;
  std::map<const Context*, std::shared_ptr<Stream>> of ABSL_GUARDED_BY(mutex);
};

bool IsDefault(CUstream handle) {
  return handle == nullptr || handle == CU_STREAM_LEGACY;
}

}  // namespace

CUresult Stream::Enqueue(Command command) {
  absl::MutexLock lock(&mutex_);
  if (capture_ != nullptr) {
    capture_->commands.push_back(std::move(command));
    return capture_->spoiled ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                             : CUDA_SUCCESS;
  }
  std::vector<std::shared_ptr<Task>> after;
  if (last_ != nullptr) after.push_back(last_);
  last_ = std::make_shared<Task>();
  command.publishes = true;
  return Scheduler::Instance().Submit(last_, context_->engine,
                                      std::move(command), std::move(after))
             ? CUDA_SUCCESS
             : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult Stream::Wait(absl::Duration timeout) {
  absl::ReleasableMutexLock lock(&mutex_);
  const std::shared_ptr<Task> last = last_;
  lock.Release();
  if (last == nullptr) return CUDA_SUCCESS;
  switch (Scheduler::Instance().Wait(*last, timeout)) {
    case Task::State::kDone:
      return CUDA_SUCCESS;
    case Task::State::kDropped:
      return CUDA_ERROR_LAUNCH_FAILED;
    default:
      return CUDA_ERROR_NOT_READY;
  }
}

std::shared_ptr<Capture> Stream::capture() {
  absl::MutexLock lock(&mutex_);
  return capture_;
}

std::shared_ptr<Capture> Stream::SetCapture(std::shared_ptr<Capture> capture) {
  absl::MutexLock lock(&mutex_);
  return std::exchange(capture_, std::move(capture));
}

void ForgetDefaultStream(const Context& context) {
  DefaultStreams& all = DefaultStreams::Get();
  absl::MutexLock lock(&all.mutex);
  all.of.erase(&context);
}

CUresult GetStream(CUstream handle, std::shared_ptr<Stream>& stream) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrent(context)) return error;
  if (IsDefault(handle)) {
    DefaultStreams& all = DefaultStreams::Get();
    absl::MutexLock lock(&all.mutex);
    stream =
        all.of.try_emplace(context.get(), std::make_shared<Stream>(context))
            .first->second;
    return CUDA_SUCCESS;
  }
  stream = Streams::Instance().Get(handle);
  return &stream->context() == context.get() ? CUDA_SUCCESS
                                             : CUDA_ERROR_INVALID_HANDLE;
}

extern "C" {

CUresult cuStreamCreate(CUstream* handle, unsigned int flags) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrent(context)) return error;
  if (flags > CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
  *handle =
      Streams::Instance().Add(std::make_shared<Stream>(std::move(context)));
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream handle) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrentToRelease(context)) return error;
  const auto stream = Streams::Instance().Get(handle);
  if (&stream->context() != context.get()) Misuse("stream of another context");
  // CUDA lets a stream go with work left, and does not wait for it.
  stream->Wait(absl::ZeroDuration());
  Streams::Instance().Forget(handle);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  if (IsDefault(handle)) return cuCtxGetCurrent(context);
  *context = Streams::Instance().Get(handle)->context().handle;
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* data) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  Command command;
  command.run = [function, data](HostWrites& /*host*/) {
    function(data);
    return Outcome::kDone;
  };
  return stream->Enqueue(std::move(command));
}

CUresult cuStreamQuery(CUstream handle) {
  return Wait(handle, absl::ZeroDuration());
}

CUresult cuStreamSynchronize(CUstream handle) {
  return Wait(handle, absl::InfiniteDuration());
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
