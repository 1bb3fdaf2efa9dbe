#include "engine/cuda/cuda_api.h"

#include <cuda.h>

#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gammad::cuda {
namespace {

template <typename... Ours, typename... Theirs>
constexpr bool TakesTheSameSizes(int (*)(Ours...), CUresult (*)(Theirs...)) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  return ((sizeof(Ours) == sizeof(Theirs)) && ...);
}

static_assert(sizeof(driver_api::MemoryProperties) ==
              sizeof(CUmemAllocationProp));
static_assert(offsetof(driver_api::MemoryProperties, location) ==
              offsetof(CUmemAllocationProp, location));
static_assert(sizeof(driver_api::Access) == sizeof(CUmemAccessDesc));

}  // namespace

std::string VersionText(int version) {
  return absl::StrCat("CUDA ", version / 1000, ".", version % 1000 / 10);
}

absl::StatusOr<const Api*> Api::Get() {
  return OpenOnce<Api>([] { return SharedLibrary::Open("libcuda.so.1"); });
}

Api::Api(SharedLibrary library)
    : driver_api::Api(std::move(library),
                      {"cuda", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                       CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                       CU_MEMHOSTALLOC_PORTABLE}) {}

absl::Status Api::Start() {
  decltype(&cuDriverGetVersion) get_version = nullptr;
  GAMMAD_RETURN_IF_ERROR(library().Find("cuDriverGetVersion", get_version));
  get_version(&version_);
  if (version_ < 12000)
    return absl::FailedPreconditionError(absl::StrCat(
        "NVIDIA's driver is for ", VersionText(),
        ", and gammad needs one for CUDA 12; install driver 525 or later"));
// cuda.h renames some functions to a versioned symbol, which is the one to
// find.
#define GAMMAD_SYMBOL(renamed) #renamed
#define GAMMAD_FIND(name, cuda, ...)                                      \
  static_assert(                                                          \
      TakesTheSameSizes(decltype((name).plain)(), decltype (&(cuda))())); \
  GAMMAD_RETURN_IF_ERROR((name).Find(*this, #cuda, GAMMAD_SYMBOL(cuda)));
  GAMMAD_DRIVER_FUNCTIONS(GAMMAD_FIND)
  GAMMAD_CUDA_FUNCTIONS(GAMMAD_FIND)
#undef GAMMAD_FIND
#undef GAMMAD_SYMBOL
  return init(0);
}

absl::StatusOr<driver_api::Place> Api::Retain(int device) const {
  void* context = nullptr;
  GAMMAD_RETURN_IF_ERROR(retain_context(&context, device));
  return driver_api::Place{device, {context, [this, device](void*) {
                                      release_context(device).IgnoreError();
                                    }}};
}

std::optional<int> Api::Enter(const driver_api::Place& place) const {
  if (push_context.plain(place.context.get()) != 0) return std::nullopt;
  return 0;
}

void Api::Leave(int /*before*/) const {
  void* popped = nullptr;
  pop_context.plain(&popped);
}

const char* Api::OnError(int result) const {
  const char* name = nullptr;
  return error_name.plain(result, &name) == 0 ? name : "error";
}

}  // namespace gammad::cuda
