#include "client/transport/import.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace gammad {

DeviceTarget DeviceTarget::Cuda(const void* uuid) {
  return LevelZero(uuid, nullptr, nullptr);
}

DeviceTarget DeviceTarget::LevelZero(const void* uuid, void* context,
                                     void* device) {
  return {absl::BytesToHexString({static_cast<const char*>(uuid), 16}), context,
          device};
}

absl::StatusOr<std::shared_ptr<std::byte>> Import(
    const DeviceTarget& target, [[maybe_unused]] int fd,
    [[maybe_unused]] size_t bytes) {
  const bool cuda = target.ze_context == nullptr;
  absl::StatusOr<std::shared_ptr<std::byte>> memory =
      absl::UnimplementedError("this build of the library leaves it out");
#if GAMMAD_WITH_CUDA
  if (cuda) memory = ImportCuda(fd, bytes);
#endif
#if GAMMAD_WITH_LEVEL_ZERO
  if (!cuda) memory = ImportLevelZero(target, fd, bytes);
#endif
  if (memory.ok()) return memory;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot import the ring into the caller's ",
                   cuda ? "current CUDA" : "Level Zero",
                   " context: ", memory.status().message()));
}

}  // namespace gammad
