#include "engine/cuda/cuda_api.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/shared_library.h"
#include "common/status_macros.h"

namespace gammad::cuda {
namespace {

absl::StatusOr<Api> Load() {
  GAMMAD_ASSIGN_OR_RETURN(const SharedLibrary library,
                          SharedLibrary::Open("libcuda.so.1"));
  Api api{};
  decltype(&cuDriverGetVersion) get_version = nullptr;
  GAMMAD_RETURN_IF_ERROR(library.Find("cuDriverGetVersion", get_version));
  get_version(&api.version);
  if (api.version < 12000)
    return absl::FailedPreconditionError(absl::StrCat(
        "NVIDIA's driver is for ", VersionText(api.version),
        ", and gammad needs one for CUDA 12; install driver 525 or later"));
#define GAMMAD_SYMBOL(renamed) #renamed
#define GAMMAD_FIND(function) \
  GAMMAD_RETURN_IF_ERROR(library.Find(GAMMAD_SYMBOL(function), api.function));
  GAMMAD_CUDA_FUNCTIONS(GAMMAD_FIND)
#undef GAMMAD_FIND
#undef GAMMAD_SYMBOL
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuInit, 0));
  return api;
}

absl::StatusCode CodeOf(CUresult result) {
  // Uncorrectable ECC, and the errors that the driver's header calls sticky.
  constexpr std::array kSticky = {214, 226, 700, 702, 710, 714, 715,
                                  716, 717, 718, 719, 721, 810, 911};
  if (std::ranges::count(kSticky, static_cast<int>(result)) != 0)
    return absl::StatusCode::kAborted;
  // Only the caller captures graphs.
  if (result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
      result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
    return absl::StatusCode::kInvalidArgument;
  return result == CUDA_ERROR_OUT_OF_MEMORY
             ? absl::StatusCode::kResourceExhausted
             : absl::StatusCode::kInternal;
}

}  // namespace

std::string VersionText(int version) {
  return absl::StrCat("CUDA ", version / 1000, ".", version % 1000 / 10);
}

absl::StatusOr<const Api*> Api::Get() {
  static const auto* const kApi = new absl::StatusOr<Api>(Load());
  if (!kApi->ok()) return kApi->status();
  return &**kApi;
}

absl::Status Api::ToStatus(const char* function, CUresult result) const {
  if (result == CUDA_SUCCESS) return absl::OkStatus();
  const char* name = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS) name = "error";
  return {CodeOf(result),
          absl::StrCat(function, ": ", name, " (", result, ")")};
}

absl::StatusOr<std::shared_ptr<std::byte>> Api::MapAndRelease(
    CUmemGenericAllocationHandle handle, size_t bytes,
    CUmemAccess_flags access) const {
  // The mapping keeps the memory.
  const absl::Cleanup release = [&] { cuMemRelease(handle); };
  CUmemAccessDesc grant{};
  grant.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  grant.flags = access;
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(*this, cuCtxGetDevice, &grant.location.id));
  CUdeviceptr address = 0;
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(*this, cuMemAddressReserve, &address, bytes, 0, 0, 0));
  const absl::Status mapped =
      GAMMAD_CUDA(*this, cuMemMap, address, bytes, 0, handle, 0);
  std::shared_ptr<std::byte> memory(
      std::bit_cast<std::byte*>(address),
      [this, address, bytes, unmap = mapped.ok()](void*) {
        if (unmap) cuMemUnmap(address, bytes);
        cuMemAddressFree(address, bytes);
      });
  GAMMAD_RETURN_IF_ERROR(mapped);
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(*this, cuMemSetAccess, address, bytes, &grant, 1));
  return memory;
}

}  // namespace gammad::cuda
