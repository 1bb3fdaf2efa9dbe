// Streams and graphs.
#include "tests/drivers/common/registry.h"
#include "tests/drivers/cuda/stream.h"
#include "tests/drivers/hip/call.h"

namespace gammad::drivers::hip {
extern "C" {

int hipGetStreamDeviceId(CUstream stream) {
  if (stream == nullptr) return ThreadsDevice();
  return cuda::OrdinalOf(Registry<CUstream, cuda::Stream>::Instance()
                             .Get(stream)
                             ->context()
                             .device);
}

CUresult hipStreamCreateWithFlags(CUstream* stream, unsigned flags) {
  return Call([&] { return cuStreamCreate(stream, flags); });
}

CUresult hipStreamDestroy(CUstream stream) {
  return Call([&] { return cuStreamDestroy(stream); });
}

CUresult hipStreamQuery(CUstream stream) {
  return Call([&] { return cuStreamQuery(stream); });
}

CUresult hipStreamSynchronize(CUstream stream) {
  return Call([&] { return cuStreamSynchronize(stream); });
}

CUresult hipStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return Call([&] { return cuStreamIsCapturing(stream, status); });
}

CUresult hipThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return Call([&] { return cuThreadExchangeStreamCaptureMode(mode); });
}

CUresult hipStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return Call([&] { return cuStreamBeginCapture(stream, mode); });
}

CUresult hipStreamEndCapture(CUstream stream, CUgraph* graph) {
  return Call([&] { return cuStreamEndCapture(stream, graph); });
}

CUresult hipGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                      uint64_t flags) {
  return Call(
      [&] { return cuGraphInstantiateWithFlags(executable, graph, flags); });
}

CUresult hipGraphLaunch(CUgraphExec executable, CUstream stream) {
  return Call([&] { return cuGraphLaunch(executable, stream); });
}

}  // extern "C"
}  // namespace gammad::drivers::hip
