#include "server/backends/cuda/cuda_api.h"

#include "absl/strings/str_cat.h"
#include "common/shared_library.h"
#include "common/status_macros.h"

namespace gammad::cuda {
namespace {

absl::StatusOr<Api> Load() {
  GAMMAD_ASSIGN_OR_RETURN(const SharedLibrary library,
                          SharedLibrary::Open("libcuda.so.1"));
  Api api{};
#define GAMMAD_SYMBOL(renamed) #renamed
#define GAMMAD_FIND(function) \
  GAMMAD_RETURN_IF_ERROR(library.Find(GAMMAD_SYMBOL(function), api.function));
  GAMMAD_CUDA_FUNCTIONS(GAMMAD_FIND)
#undef GAMMAD_FIND
#undef GAMMAD_SYMBOL
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuInit, 0));
  return api;
}

}  // namespace

absl::StatusOr<const Api*> Api::Get() {
  static const auto* const kApi = new absl::StatusOr<Api>(Load());
  if (!kApi->ok()) return kApi->status();
  return &**kApi;
}

absl::Status Api::ToStatus(const char* function, CUresult result) const {
  if (result == CUDA_SUCCESS) return absl::OkStatus();
  const char* name = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS) name = "error";
  return {result == CUDA_ERROR_OUT_OF_MEMORY
              ? absl::StatusCode::kResourceExhausted
              : absl::StatusCode::kInternal,
          absl::StrCat(function, ": ", name, " (", result, ")")};
}

}  // namespace gammad::cuda
