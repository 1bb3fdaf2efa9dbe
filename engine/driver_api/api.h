// CUDA's driver API, which HIP copies under other names. Either is opened at
// run time, and this header needs neither vendor's.
#ifndef GAMMAD_ENGINE_DRIVER_API_API_H_
#define GAMMAD_ENGINE_DRIVER_API_API_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/shared_library.h"
#include "common/status_macros.h"

// Our name, CUDA's, HIP's, and the parameters. A handle or an address is a
// void*, and an enumeration an int.
// clang-format off
#define GAMMAD_DRIVER_FUNCTIONS(X) \
  X(init, cuInit, hipInit, unsigned) \
  X(device_count, cuDeviceGetCount, hipGetDeviceCount, int*) \
  X(current_device, cuCtxGetDevice, hipGetDevice, int*) \
  X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int*, int, int) \
  X(device_name, cuDeviceGetName, hipDeviceGetName, char*, int, int) \
  X(device_pci_address, cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, char*, int, int) \
  /* The first version gives a MIG slice its parent's. */ \
  X(device_uuid, cuDeviceGetUuid_v2, hipDeviceGetUuid, void*, int) \
  X(allocate, cuMemAlloc, hipMalloc, void**, size_t) \
  X(free, cuMemFree, hipFree, void*) \
  X(allocate_host, cuMemHostAlloc, hipHostMalloc, void**, size_t, unsigned) \
  X(free_host, cuMemFreeHost, hipHostFree, void*) \
  X(pin, cuMemHostRegister, hipHostRegister, void*, size_t, unsigned) \
  X(unpin, cuMemHostUnregister, hipHostUnregister, void*) \
  X(create_memory, cuMemCreate, hipMemCreate, void**, size_t, const MemoryProperties*, uint64_t) \
  X(release_memory, cuMemRelease, hipMemRelease, void*) \
  X(export_memory, cuMemExportToShareableHandle, hipMemExportToShareableHandle, void*, void*, int, uint64_t) \
  X(import_memory, cuMemImportFromShareableHandle, hipMemImportFromShareableHandle, void**, void*, int) \
  X(reserve_addresses, cuMemAddressReserve, hipMemAddressReserve, void**, size_t, size_t, void*, uint64_t) \
  X(free_addresses, cuMemAddressFree, hipMemAddressFree, void*, size_t) \
  X(map, cuMemMap, hipMemMap, void*, size_t, size_t, void*, uint64_t) \
  X(unmap, cuMemUnmap, hipMemUnmap, void*, size_t) \
  X(set_access, cuMemSetAccess, hipMemSetAccess, void*, size_t, const Access*, size_t) \
  X(copy_to_device, cuMemcpyHtoDAsync, hipMemcpyHtoDAsync, void*, const void*, size_t, void*) \
  X(copy_to_host, cuMemcpyDtoHAsync, hipMemcpyDtoHAsync, void*, const void*, size_t, void*) \
  X(set_bytes, cuMemsetD8Async, hipMemsetD8Async, void*, uint8_t, size_t, void*) \
  X(load_module, cuModuleLoadData, hipModuleLoadData, void**, const void*) \
  X(unload_module, cuModuleUnload, hipModuleUnload, void*) \
  X(find_kernel, cuModuleGetFunction, hipModuleGetFunction, void**, void*, const char*) \
  X(groups_that_fit, cuOccupancyMaxActiveBlocksPerMultiprocessor, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, int*, void*, int, size_t) \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel, void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**) \
  X(create_stream, cuStreamCreate, hipStreamCreateWithFlags, void**, unsigned) \
  X(destroy_stream, cuStreamDestroy, hipStreamDestroy, void*) \
  X(query_stream, cuStreamQuery, hipStreamQuery, void*) \
  X(await_stream, cuStreamSynchronize, hipStreamSynchronize, void*) \
  X(capture_status, cuStreamIsCapturing, hipStreamIsCapturing, void*, int*) \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, int*)
// clang-format on

namespace gammad::driver_api {

// The numbers and the layouts on which both vendors agree.

constexpr int kNotReady = 600;        // A result.
constexpr unsigned kNonBlocking = 1;  // Of a stream.
constexpr unsigned kPortable = 1;     // Host memory, pinned for every device.
constexpr int kFileDescriptor = 1;    // A kind of shareable handle.
constexpr int kRelaxedCapture = 2;

struct Location {
  int kind = 1;  // A device.
  int device = 0;
};

struct MemoryProperties {
  int kind = 1;  // Pinned.
  int shareable_as = kFileDescriptor;
  Location location;
  void* for_windows = nullptr;
  uint64_t flags = 0;
};

struct Access {
  Location location;
  int rights = 3;  // To read and write. Not every GPU can map memory read-only.
};

// The null stream, the legacy one and the thread's own, which are the current
// device's.
inline bool IsDefaultStream(void* stream) {
  return reinterpret_cast<uintptr_t>(stream) <= 2;
}

// What a thread makes current: a device, and for CUDA a context on it.
struct Place {
  int device = 0;
  std::shared_ptr<void> context = nullptr;
};

// Thread-safe. A vendor's is opened once, and never destroyed.
class Api {
 public:
  // An error that lasts for the life of the process is ABORTED.
  template <typename... Parameters>
  class Function {
   public:
    absl::Status Find(const Api& api, const char* name, const char* symbol) {
      api_ = &api;
      name_ = name;
      return api.library_.Find(symbol, plain);
    }

    absl::Status operator()(Parameters... arguments) const {
      return ToStatus(plain(arguments...));
    }
    absl::Status ToStatus(int result) const {
      return api_->ToStatus(name_, result);
    }

    int (*plain)(Parameters...) = nullptr;

   private:
    const Api* api_ = nullptr;
    const char* name_ = nullptr;
  };

  // Makes a place the calling thread's while it lives. If that fails, so do the
  // calls that follow.
  class Current {
   public:
    Current(const Api& api, const Place& place)
        : api_(api), before_(api.Enter(place)) {}
    ~Current() {
      if (before_) api_.Leave(*before_);
    }

    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    const Api& api_;
    const std::optional<int> before_;
  };

  // What a vendor numbers or names in its own way.
  struct Dialect {
    const char* backend;
    int multiprocessor_count;    // A device's attribute.
    int pageable_memory_access;  // Another.
    unsigned host_memory_flags;  // So that the host sees what a kernel writes.
  };

  virtual ~Api() = default;
  Api(const Api&) = delete;
  Api& operator=(const Api&) = delete;

  const Dialect& dialect() const { return dialect_; }
  // Such as "CUDA 12.4".
  virtual std::string VersionText() const = 0;

  absl::Status ToStatus(const char* function, int result) const;
  absl::StatusOr<int> Attribute(int attribute, int device) const;
  // For a number that a caller gave.
  absl::Status CheckDevice(int device) const;

  // The place that all of a process's users of the device share.
  virtual absl::StatusOr<Place> Retain(int device) const = 0;

  // Fails if processes cannot share device memory.
  virtual absl::Status CheckSharing() const { return absl::OkStatus(); }

  // These two map memory for the current device. The same place must be current
  // when the last copy goes. One takes over the handle, and the other leaves
  // the descriptor open.
  absl::StatusOr<std::shared_ptr<std::byte>> MapAndRelease(void* handle,
                                                           size_t bytes) const;
  absl::StatusOr<std::shared_ptr<std::byte>> Import(int fd, size_t bytes) const;

#define GAMMAD_DECLARE(name, cuda, hip, ...) Function<__VA_ARGS__> name;
  GAMMAD_DRIVER_FUNCTIONS(GAMMAD_DECLARE)
#undef GAMMAD_DECLARE

 protected:
  Api(SharedLibrary library, const Dialect& dialect)
      : library_(std::move(library)), dialect_(dialect) {}

  // The one Vendor, on the library that `open` returns.
  template <typename Vendor, typename Open>
  static absl::StatusOr<const Vendor*> OpenOnce(Open open) {
    const auto start = [&]() -> absl::StatusOr<const Vendor*> {
      GAMMAD_ASSIGN_OR_RETURN(SharedLibrary library, open());
      auto vendor = std::make_unique<Vendor>(std::move(library));
      GAMMAD_RETURN_IF_ERROR(static_cast<Api&>(*vendor).Start());
      return vendor.release();
    };
    static const auto* const kVendor =
        new absl::StatusOr<const Vendor*>(start());
    return *kVendor;
  }

  const SharedLibrary& library() const { return library_; }

  // What import_memory takes for a descriptor.
  virtual void* ShareableHandle(int& fd) const;

 private:
  // Checks the version, finds the functions and initialises the driver.
  virtual absl::Status Start() = 0;

  // Returns what Leave needs, or nothing if there is nothing to undo.
  virtual std::optional<int> Enter(const Place& place) const = 0;
  virtual void Leave(int before) const = 0;

  // Hears of every failure, and returns its name.
  virtual const char* OnError(int result) const = 0;

  const SharedLibrary library_;
  const Dialect dialect_;
};

}  // namespace gammad::driver_api

#endif  // GAMMAD_ENGINE_DRIVER_API_API_H_
