#include "engine/driver_api/api.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gammad::driver_api {
namespace {

// HIP has CUDA's numbers for the errors that it has.
absl::StatusCode CodeOf(int result) {
  // Uncorrectable ECC, and the errors that CUDA's header calls sticky.
  constexpr std::array kSticky = {214, 226, 700, 702, 710, 714, 715,
                                  716, 717, 718, 719, 721, 810, 911};
  if (std::ranges::count(kSticky, result) != 0)
    return absl::StatusCode::kAborted;
  // Only the caller captures graphs.
  constexpr int kFirstOfCaptures = 900;
  constexpr int kLastOfCaptures = 908;
  if (result >= kFirstOfCaptures && result <= kLastOfCaptures)
    return absl::StatusCode::kInvalidArgument;
  constexpr int kOutOfMemory = 2;
  return result == kOutOfMemory ? absl::StatusCode::kResourceExhausted
                                : absl::StatusCode::kInternal;
}

}  // namespace

absl::Status Api::ToStatus(const char* function, int result) const {
  if (result == 0) return absl::OkStatus();
  return {CodeOf(result),
          absl::StrCat(function, ": ", OnError(result), " (", result, ")")};
}

absl::StatusOr<int> Api::Attribute(int attribute, int device) const {
  int value = 0;
  GAMMAD_RETURN_IF_ERROR(device_attribute(&value, attribute, device));
  return value;
}

absl::Status Api::CheckDevice(int device) const {
  int count = 0;
  GAMMAD_RETURN_IF_ERROR(device_count(&count));
  if (device < count) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("there is no device ", dialect_.backend, ":", device));
}

absl::StatusOr<std::shared_ptr<std::byte>> Api::MapAndRelease(
    void* handle, size_t bytes) const {
  // The mapping keeps the memory.
  const absl::Cleanup release = [&] { release_memory(handle).IgnoreError(); };
  Access grant;
  GAMMAD_RETURN_IF_ERROR(current_device(&grant.location.device));
  void* address = nullptr;
  GAMMAD_RETURN_IF_ERROR(reserve_addresses(&address, bytes, 0, nullptr, 0));
  const absl::Status status = map(address, bytes, 0, handle, 0);
  std::shared_ptr<std::byte> memory(
      static_cast<std::byte*>(address),
      [this, bytes, mapped = status.ok()](void* start) {
        if (mapped) unmap(start, bytes).IgnoreError();
        free_addresses(start, bytes).IgnoreError();
      });
  GAMMAD_RETURN_IF_ERROR(status);
  GAMMAD_RETURN_IF_ERROR(set_access(address, bytes, &grant, 1));
  return memory;
}

absl::StatusOr<std::shared_ptr<std::byte>> Api::Import(int fd,
                                                       size_t bytes) const {
  GAMMAD_RETURN_IF_ERROR(CheckSharing());
  void* handle = nullptr;
  GAMMAD_RETURN_IF_ERROR(
      import_memory(&handle, ShareableHandle(fd), kFileDescriptor));
  return MapAndRelease(handle, bytes);
}

void* Api::ShareableHandle(int& fd) const {
  return std::bit_cast<void*>(intptr_t{fd});
}

}  // namespace gammad::driver_api
