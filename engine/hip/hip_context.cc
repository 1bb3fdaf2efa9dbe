#include "engine/hip/hip_context.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gammad::hip {

absl::StatusOr<std::span<const uint8_t>> PackedImageFor(
    const Api& api, int device, const std::string& image_name) {
  GAMMAD_ASSIGN_OR_RETURN(const std::string architecture,
                          api.ArchitectureOf(device));
  const auto packed = PackedCodeObject(image_name + "." + architecture);
  if (!packed.empty()) return packed;
  return absl::FailedPreconditionError(absl::StrCat(
      "it is a ", architecture,
      ", and this build has kernels for " GAMMAD_HIP_ARCHITECTURES
      "; use such a GPU, or the CPU, which gives the same samples"));
}

absl::StatusOr<Context::Loaded> Context::Load(const std::string& image_name) {
  GAMMAD_ASSIGN_OR_RETURN(const auto packed,
                          PackedImageFor(hip_, device(), image_name));
  // The runtime makes no copy of it.
  Loaded loaded = {.image = Unpack(packed)};
  GAMMAD_RETURN_IF_ERROR(hip_.load_module(&loaded.module, loaded.image.data()));
  return loaded;
}

}  // namespace gammad::hip
