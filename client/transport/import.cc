#include "client/transport/import.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "engine/cuda/cuda_api.h"
#include "engine/hip/hip_api.h"

namespace gammad {
namespace {

template <typename Api>
absl::StatusOr<std::shared_ptr<std::byte>> ImportWith(int fd, size_t bytes) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  return api->Import(fd, bytes);
}

}  // namespace

DeviceTarget DeviceTarget::Cuda(const void* uuid) {
  return LevelZero(uuid, nullptr, nullptr);
}

DeviceTarget DeviceTarget::Hip(const void* uuid) {
  DeviceTarget target = Cuda(uuid);
  target.hip = true;
  return target;
}

DeviceTarget DeviceTarget::LevelZero(const void* uuid, void* context,
                                     void* device) {
  return {absl::BytesToHexString({static_cast<const char*>(uuid), 16}), context,
          device};
}

absl::StatusOr<std::shared_ptr<std::byte>> Import(
    const DeviceTarget& target, [[maybe_unused]] int fd,
    [[maybe_unused]] size_t bytes) {
  const bool ze = target.ze_context != nullptr;
  absl::StatusOr<std::shared_ptr<std::byte>> memory =
      absl::UnimplementedError("this build of the library leaves it out");
#if GAMMAD_WITH_CUDA
  if (!ze && !target.hip) memory = ImportWith<cuda::Api>(fd, bytes);
#endif
#if GAMMAD_WITH_HIP
  if (target.hip) memory = ImportWith<hip::Api>(fd, bytes);
#endif
#if GAMMAD_WITH_LEVEL_ZERO
  if (ze) memory = ImportLevelZero(target, fd, bytes);
#endif
  if (memory.ok()) return memory;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot import the ring into the caller's ",
                   ze           ? "Level Zero context"
                   : target.hip ? "current HIP device"
                                : "current CUDA context",
                   ": ", memory.status().message()));
}

}  // namespace gammad
