// As much of the CUDA runtime as PyTorch needs for tensors, streams and graphs,
// passed on to the stand-in driver. It is preloaded, so any other call reaches
// NVIDIA's runtime, which fails there.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace gammad::drivers::cudart {
namespace {

struct Device {
  CUcontext context = nullptr;
  std::vector<CUstream> streams = {nullptr};
};

struct State {
  std::mutex mutex;
  std::array<Device, 2> devices;
  std::map<CUstream, uint64_t> capture_ids;  // Of each stream's latest.
  uint64_t captures = 0;
  std::map<void*, int> owners;  // The device of each allocation.
};

State& TheState() {
  static auto* const state = new State;
  return *state;
}

thread_local int current_device = 0;

int Attribute(CUdevice_attribute attribute, int device) {
  int value = 0;
  cuDeviceGetAttribute(&value, attribute, device);
  return value;
}

int OwnerOf(void* address) {
  const std::lock_guard lock(TheState().mutex);
  return TheState().owners.at(address);
}

// The two APIs give the same numbers to their errors.
cudaError_t FromDriver(CUresult result) {
  return static_cast<cudaError_t>(result);
}

// Makes the primary context of the thread's device current.
void Enter() {
  const std::lock_guard lock(TheState().mutex);
  CUcontext& context = TheState().devices.at(current_device).context;
  if (context == nullptr) cuDevicePrimaryCtxRetain(&context, current_device);
  cuCtxSetCurrent(context);
}

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  return FromDriver(cuDriverGetVersion(version));
}

cudaError_t cudaGetDeviceCount(int* count) {
  cuInit(0);
  return FromDriver(cuDeviceGetCount(count));
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  current_device = device;
  Enter();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  cudaDeviceProp& p = *properties = {};
  p.major = Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  p.warpSize = Attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE, device);
  p.multiProcessorCount =
      Attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  p.maxThreadsPerMultiProcessor =
      Attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device);
  p.totalGlobalMem = size_t{1} << 30;
  return FromDriver(cuDeviceGetName(p.name, sizeof(p.name), device));
}

cudaError_t cudaDeviceSynchronize() {
  Enter();
  const std::lock_guard lock(TheState().mutex);
  for (CUstream stream : TheState().devices.at(current_device).streams) {
    if (const CUresult error = cuStreamSynchronize(stream))
      return FromDriver(error);
  }
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** address, size_t bytes) {
  Enter();
  if (const CUresult error =
          cuMemAlloc(reinterpret_cast<CUdeviceptr*>(address), bytes))
    return FromDriver(error);
  const std::lock_guard lock(TheState().mutex);
  TheState().owners[*address] = current_device;
  return cudaSuccess;
}

// Unlike the driver, the runtime frees memory of any device.
cudaError_t cudaFree(void* address) {
  const int callers = std::exchange(current_device, OwnerOf(address));
  cudaError_t result = cudaDeviceSynchronize();
  if (result == cudaSuccess)
    result = FromDriver(cuMemFree(std::bit_cast<CUdeviceptr>(address)));
  cudaSetDevice(callers);
  return result;
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  Enter();
  return FromDriver(cuMemHostAlloc(address, bytes, CU_MEMHOSTALLOC_PORTABLE));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  Enter();
  switch (kind) {
    case cudaMemcpyHostToDevice:
      return FromDriver(cuMemcpyHtoDAsync(std::bit_cast<CUdeviceptr>(to), from,
                                          bytes, stream));
    case cudaMemcpyDeviceToHost:
      return FromDriver(cuMemcpyDtoHAsync(to, std::bit_cast<CUdeviceptr>(from),
                                          bytes, stream));
    default:
      return cudaErrorNotSupported;
  }
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -1;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags,
                                         int /*priority*/) {
  Enter();
  if (const CUresult error = cuStreamCreate(stream, flags))
    return FromDriver(error);
  const std::lock_guard lock(TheState().mutex);
  TheState().devices.at(current_device).streams.push_back(*stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  Enter();
  return FromDriver(cuStreamSynchronize(stream));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                               void* data) {
  Enter();
  return FromDriver(cuLaunchHostFunc(stream, function, data));
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return FromDriver(cuThreadExchangeStreamCaptureMode(
      reinterpret_cast<CUstreamCaptureMode*>(mode)));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream,
                                   cudaStreamCaptureMode mode) {
  Enter();
  const std::lock_guard lock(TheState().mutex);
  TheState().capture_ids[stream] = ++TheState().captures;
  return FromDriver(
      cuStreamBeginCapture(stream, static_cast<CUstreamCaptureMode>(mode)));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                  cudaStreamCaptureStatus* status) {
  Enter();
  return FromDriver(cuStreamIsCapturing(
      stream, reinterpret_cast<CUstreamCaptureStatus*>(status)));
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus* status,
                                     unsigned long long* id,
                                     cudaGraph_t* /*graph*/,
                                     const cudaGraphNode_t** /*dependencies*/,
                                     size_t* /*count*/) {
  if (id != nullptr) {
    const std::lock_guard lock(TheState().mutex);
    *id = TheState().capture_ids[stream];
  }
  return cudaStreamIsCapturing(stream, status);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  Enter();
  return FromDriver(cuStreamEndCapture(stream, graph));
}

// PyTorch asks only so as to warn of an empty graph.
cudaError_t cudaGraphGetNodes(cudaGraph_t /*graph*/, cudaGraphNode_t* /*nodes*/,
                              size_t* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable,
                                          cudaGraph_t graph,
                                          unsigned long long flags) {
  return FromDriver(cuGraphInstantiateWithFlags(executable, graph, flags));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  Enter();
  return FromDriver(cuGraphLaunch(executable, stream));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return FromDriver(cuGraphDestroy(graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return FromDriver(cuGraphExecDestroy(executable));
}

}  // extern "C"
}  // namespace gammad::drivers::cudart
