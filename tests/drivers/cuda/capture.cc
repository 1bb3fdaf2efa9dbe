#include "tests/drivers/cuda/capture.h"

#include <bit>
#include <set>

#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/cuda/stream.h"

namespace gammad::drivers::cuda {
namespace {

using Graphs = Registry<CUgraph, Capture>;
using Executables = Registry<CUgraphExec, Capture>;

struct UnderWay {
  static UnderWay& Get() {
    static auto* const all = new UnderWay;
    return *all;
  }

  absl::Mutex mutex;
  std::set<std::shared_ptr<Capture>> captures ABSL_GUARDED_BY(mutex);
};

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

}  // namespace

CUresult CheckOutsideCapture(bool may_relax) {
  UnderWay& all = UnderWay::Get();
  const absl::MutexLock lock(&all.mutex);
  if (all.captures.empty() ||
      (may_relax && thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED))
    return CUDA_SUCCESS;
  for (const auto& capture : all.captures) capture->spoiled = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

extern "C" {

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, thread_mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  if (mode != CU_STREAM_CAPTURE_MODE_GLOBAL)
    Misuse("only the global mode of capture is supported");
  if (handle == nullptr || handle == CU_STREAM_LEGACY)
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (stream->capture() != nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  const auto capture = std::make_shared<Capture>();
  stream->SetCapture(capture);
  UnderWay& all = UnderWay::Get();
  const absl::MutexLock lock(&all.mutex);
  all.captures.insert(capture);
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  const auto capture = stream->capture();
  *status = capture == nullptr ? CU_STREAM_CAPTURE_STATUS_NONE
            : capture->spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                               : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  const auto capture = stream->SetCapture(nullptr);
  if (capture == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  UnderWay& all = UnderWay::Get();
  const absl::MutexLock lock(&all.mutex);
  all.captures.erase(capture);
  if (capture->spoiled) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  *graph = Graphs::Instance().Add(capture);
  return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(google-runtime-int)
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long) {
  *executable = Executables::Instance().Add(Graphs::Instance().Get(graph));
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  for (const Command& command :
       Executables::Instance().Get(executable)->commands) {
    if (const CUresult error = stream->Enqueue(command)) return error;
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  Graphs::Instance().Forget(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  Executables::Instance().Forget(executable);
  return CUDA_SUCCESS;
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
