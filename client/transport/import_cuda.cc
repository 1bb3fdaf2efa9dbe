#include <bit>

#include "client/transport/import.h"
#include "common/status_macros.h"
#include "engine/cuda/cuda_api.h"

namespace gammad {

absl::StatusOr<std::shared_ptr<std::byte>> ImportCuda(int fd, size_t bytes) {
  GAMMAD_ASSIGN_OR_RETURN(const cuda::Api* api, cuda::Api::Get());
  CUmemGenericAllocationHandle handle = 0;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(*api, cuMemImportFromShareableHandle,
                                     &handle,
                                     std::bit_cast<void*>(intptr_t{fd}),
                                     CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
  // Not every GPU can map memory read-only.
  return api->MapAndRelease(handle, bytes, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

}  // namespace gammad
