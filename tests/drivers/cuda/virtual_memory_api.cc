// Virtual memory management: physical memory, addresses and access, each apart.
// None of them belongs to a context. A mapping covers one whole reservation.
#include <cuda.h>
#include <sys/mman.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/device_memory.h"
#include "tests/drivers/common/memory.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/pages.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/cuda/context.h"

namespace gammad::drivers::cuda {
namespace {

constexpr size_t kGranularity = size_t{2} << 20;
constexpr auto kShareable = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

struct Physical {
  static constexpr char kName[] = "physical memory";

  std::shared_ptr<const DeviceMemory> memory;
};

using Physicals = Registry<CUmemGenericAllocationHandle, const Physical>;

// A mapping shares ownership of its reservation.
struct Reservations {
  absl::Mutex mutex;
  std::map<CUdeviceptr, std::shared_ptr<const GuardedPages>> by_address
      ABSL_GUARDED_BY(mutex);
};

Reservations& TheReservations() {
  static auto* const reservations = new Reservations;
  return *reservations;
}

bool IsGranular(size_t size) { return size != 0 && size % kGranularity == 0; }

CUresult CheckCurrent() {
  std::shared_ptr<Context> context;
  return GetCurrent(context);
}

CUresult CheckCurrentToRelease() {
  std::shared_ptr<Context> context;
  return GetCurrentToRelease(context);
}

CUresult DeviceAt(const CUmemLocation& location, Device*& device) {
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return CUDA_ERROR_INVALID_VALUE;
  return FindDevice(location.id, device);
}

CUresult DeviceOf(const CUmemAllocationProp& properties, Device*& device) {
  if (properties.type != CU_MEM_ALLOCATION_TYPE_PINNED)
    return CUDA_ERROR_INVALID_VALUE;
  if (properties.requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE &&
      properties.requestedHandleTypes != kShareable) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  return DeviceAt(properties.location, device);
}

CUmemGenericAllocationHandle AddPhysical(
    std::shared_ptr<const DeviceMemory> memory) {
  return Physicals::Instance().Add(
      std::make_shared<Physical>(Physical{std::move(memory)}));
}

// Null unless the range is exactly one mapping.
std::shared_ptr<Allocation> FindMapping(CUdeviceptr pointer, size_t size) {
  const auto* const address = std::bit_cast<const void*>(pointer);
  auto mapping = FindAllocation(address);
  if (mapping == nullptr || mapping->context() != nullptr ||
      mapping->size() != size || !mapping->Contains(address, size)) {
    return nullptr;
  }
  return mapping;
}

CUresult Grant(const Allocation& mapping, const CUmemAccessDesc& access) {
  Device* device = nullptr;
  if (const CUresult error = DeviceAt(access.location, device)) return error;
  // The devices are not peers.
  if (device != &mapping.device()) return CUDA_ERROR_INVALID_DEVICE;
  switch (access.flags) {
    case CU_MEM_ACCESS_FLAGS_PROT_NONE:
      mapping.device_view().Protect(PROT_NONE);
      return CUDA_SUCCESS;
    case CU_MEM_ACCESS_FLAGS_PROT_READ:
      mapping.device_view().Protect(PROT_READ);
      return CUDA_SUCCESS;
    case CU_MEM_ACCESS_FLAGS_PROT_READWRITE:
      mapping.device_view().Protect(PROT_READ | PROT_WRITE);
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(
    size_t* granularity, const CUmemAllocationProp* properties,
    CUmemAllocationGranularity_flags /*option*/) {
  Device* device = nullptr;
  if (const CUresult error = DeviceOf(*properties, device)) return error;
  *granularity = kGranularity;
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size,
                     const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrentToAllocate(context)) return error;
  Device* device = nullptr;
  if (const CUresult error = DeviceOf(*properties, device)) return error;
  if (!IsGranular(size) || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > kMaxAllocationSize || device->CurrentFaults().no_memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *handle = AddPhysical(DeviceMemory::Create(
      *device, size, properties->requestedHandleTypes == kShareable));
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  if (const CUresult error = CheckCurrentToRelease()) return error;
  Physicals::Instance().Destroy(handle);
  return CUDA_SUCCESS;
}

// Each call gives a new descriptor, which the caller closes.
CUresult cuMemExportToShareableHandle(void* fd,
                                      CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type,
                                      unsigned long long flags) {
  if (const CUresult error = CheckCurrent()) return error;
  const auto memory = Physicals::Instance().Get(handle)->memory;
  if (type != kShareable || flags != 0 || !memory->exportable())
    return CUDA_ERROR_INVALID_VALUE;
  *static_cast<int*>(fd) = memory->Export();
  return CUDA_SUCCESS;
}

// `shareable` is the descriptor itself, not its address.
CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle,
                                        void* shareable,
                                        CUmemAllocationHandleType type) {
  if (const CUresult error = CheckCurrent()) return error;
  const auto number = std::bit_cast<intptr_t>(shareable);
  if (type != kShareable || !std::in_range<int>(number))
    return CUDA_ERROR_INVALID_VALUE;
  const auto fd = static_cast<int>(number);
  Device* device = nullptr;
  for (CUdevice i = 0; FindDevice(i, device) == CUDA_SUCCESS; ++i) {
    if (DeviceMemory::ExportedSize(fd, *device) == 0) continue;
    *handle = AddPhysical(DeviceMemory::Import(fd, *device));
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAddressReserve(CUdeviceptr* pointer, size_t size,
                             size_t alignment, CUdeviceptr /*hint*/,
                             unsigned long long flags) {
  if (const CUresult error = CheckCurrent()) return error;
  if (!IsGranular(size) || std::popcount(alignment) > 1 || flags != 0)
    return CUDA_ERROR_INVALID_VALUE;
  if (alignment > kGranularity)
    Misuse("alignment beyond the granularity is not supported");
  if (size > kMaxAllocationSize) return CUDA_ERROR_OUT_OF_MEMORY;
  auto pages =
      std::make_shared<GuardedPages>(size, PROT_NONE, -1, kGranularity);
  *pointer = std::bit_cast<CUdeviceptr>(pages->data());
  Reservations& reservations = TheReservations();
  absl::MutexLock lock(&reservations.mutex);
  reservations.by_address.emplace(*pointer, std::move(pages));
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr pointer, size_t size) {
  if (const CUresult error = CheckCurrentToRelease()) return error;
  Reservations& reservations = TheReservations();
  absl::MutexLock lock(&reservations.mutex);
  const auto found = reservations.by_address.find(pointer);
  if (found == reservations.by_address.end() || found->second->size() != size)
    return CUDA_ERROR_INVALID_VALUE;
  if (found->second.use_count() > 1) Misuse("addresses freed while mapped");
  reservations.by_address.erase(found);
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr pointer, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  if (const CUresult error = CheckCurrent()) return error;
  const auto memory = Physicals::Instance().Get(handle)->memory;
  Reservations& reservations = TheReservations();
  absl::MutexLock lock(&reservations.mutex);
  const auto found = reservations.by_address.find(pointer);
  if (found == reservations.by_address.end() || found->second.use_count() > 1 ||
      found->second->size() != size || memory->size() != size || offset != 0 ||
      flags != 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  auto mapping =
      std::make_shared<Allocation>(memory, found->second, /*context=*/nullptr);
  mapping->device_view().Protect(PROT_NONE);
  AddAllocation(std::move(mapping));
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr pointer, size_t size) {
  if (const CUresult error = CheckCurrentToRelease()) return error;
  if (FindMapping(pointer, size) == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Free(std::bit_cast<const void*>(pointer), /*context=*/nullptr);
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr pointer, size_t size,
                        const CUmemAccessDesc* accesses, size_t count) {
  if (const CUresult error = CheckCurrent()) return error;
  const auto mapping = FindMapping(pointer, size);
  if (mapping == nullptr || count == 0) return CUDA_ERROR_INVALID_VALUE;
  for (const CUmemAccessDesc& access : std::span(accesses, count)) {
    if (const CUresult error = Grant(*mapping, access)) return error;
  }
  return CUDA_SUCCESS;
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
