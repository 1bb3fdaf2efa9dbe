#include "engine/cuda/cuda_context.h"

#include <cuda.h>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/gpu/modules.h"

namespace gammad::cuda {
namespace {

// A driver refuses the code of a later CUDA by its label. Our PTX has nothing
// newer than CUDA 12.0's, so it is offered again under that one's.
absl::Status LoadImage(const Api& api, const std::vector<uint8_t>& fatbin,
                       void*& module) {
  absl::Status status = api.load_module(&module, fatbin.data());
  if (!absl::IsInternal(status) || api.version() >= CUDA_VERSION) return status;
  const std::string_view bytes(reinterpret_cast<const char*>(fatbin.data()),
                               fatbin.size());
  const size_t start = bytes.find("\n.target ");
  const std::string ptx =
      std::string(".version 8.0")
          .append(bytes.substr(start, bytes.find('\0', start) - start));
  status = api.load_module(&module, ptx.c_str());
  if (status.ok()) return status;
  return {
      status.code(),
      absl::StrCat(status.message(), "; the driver is for ", api.VersionText(),
                   " and gammad was built with ", VersionText(CUDA_VERSION),
                   ", so update the driver, or build gammad with an nvcc "
                   "that is no newer")};
}

}  // namespace

absl::StatusOr<int> CapabilityOf(const Api& api, int device) {
  GAMMAD_ASSIGN_OR_RETURN(
      const int major,
      api.Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  GAMMAD_ASSIGN_OR_RETURN(
      const int minor,
      api.Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  return 10 * major + minor;
}

// A device for which the image has no cubin compiles its PTX, and the driver
// keeps the result in a cache of its own. So there is no binary to hand on, but
// the devices of a kind wait for the first, and then find its work there.
absl::StatusOr<Context::Loaded> Context::Load(const std::string& image_name) {
  GAMMAD_ASSIGN_OR_RETURN(const int capability, CapabilityOf(cuda_, device()));
  Loaded loaded;
  const auto load = [&](const Binary&) {
    return LoadImage(cuda_, Unpack(PackedFatbin(image_name)), loaded.module);
  };
  GAMMAD_RETURN_IF_ERROR(binaries_->LoadOrCompile(
      absl::StrCat("cuda ", capability, " ", image_name), load,
      [&]() -> absl::StatusOr<Binary> {
        GAMMAD_RETURN_IF_ERROR(load({}));
        return Binary();
      }));
  return loaded;
}

absl::StatusOr<Group> Context::ReadyGroup(void* function, Kernel kernel,
                                          Conversions conversions) {
  GAMMAD_ASSIGN_OR_RETURN(
      const int most_local_bytes,
      cuda_.Attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                      device()));
  const Group group = CudaGroup(kernel, conversions, most_local_bytes);
  // A kernel has to ask for more than 48 KiB.
  GAMMAD_RETURN_IF_ERROR(cuda_.set_kernel_attribute(
      function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      static_cast<int>(group.local_bytes)));
  return group;
}

}  // namespace gammad::cuda
