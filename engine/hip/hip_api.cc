#include "engine/hip/hip_api.h"

#include <link.h>

#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gammad::hip {
namespace {

constexpr int kMultiprocessorCount = 63;
constexpr int kPageableMemoryAccess = 65;
// Without it, a kernel's writes to host memory may stay in the GPU's cache.
constexpr unsigned kCoherent = 0x40000000;

// PyTorch brings a runtime of its own, and a stream means nothing to another.
std::string LoadedRuntime() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* found) {
        const char* const slash = std::strrchr(object->dlpi_name, '/');
        if (slash == nullptr || !absl::StartsWith(slash, "/libamdhip64"))
          return 0;
        *static_cast<std::string*>(found) = object->dlpi_name;
        return 1;
      },
      &path);
  return path;
}

absl::StatusOr<SharedLibrary> OpenRuntime() {
  if (const std::string loaded = LoadedRuntime(); !loaded.empty())
    return SharedLibrary::Open(loaded.c_str());
  // NOLINTNEXTLINE(concurrency-mt-unsafe): gammad never sets a variable.
  const char* const root = std::getenv("ROCM_PATH");
  const std::string folder =
      absl::StrCat(root == nullptr ? "/opt/rocm" : root, "/lib/");
  for (const std::string& prefix : {std::string(), folder}) {
    for (const char* version : {"", ".7", ".6"}) {
      auto library = SharedLibrary::Open(
          absl::StrCat(prefix, "libamdhip64.so", version).c_str());
      // One that is there and lacks another library has more to say.
      if (library.ok() ||
          !absl::StrContains(
              library.status().message(),
              absl::StrCat("libamdhip64.so", version, ": cannot open")))
        return library;
    }
  }
  return absl::NotFoundError(absl::StrCat(
      "ROCm's libamdhip64.so is neither on the library path nor in ", folder,
      "; set ROCM_PATH if ROCm is elsewhere"));
}

}  // namespace

absl::StatusOr<const Api*> Api::Get() { return OpenOnce<Api>(OpenRuntime); }

Api::Api(SharedLibrary library)
    : driver_api::Api(std::move(library),
                      {"hip", kMultiprocessorCount, kPageableMemoryAccess,
                       driver_api::kPortable | kCoherent}) {}

absl::Status Api::Start() {
  int (*get_version)(int*) = nullptr;
  GAMMAD_RETURN_IF_ERROR(library().Find("hipRuntimeGetVersion", get_version));
  get_version(&version_);
  version_ /= 100'000;
  if (version_ < 600)
    return absl::FailedPreconditionError(absl::StrCat(
        "AMD's runtime is ", VersionText(),
        ", and gammad needs ROCm 6 or later; put that on LD_LIBRARY_PATH"));
  GAMMAD_RETURN_IF_ERROR(library().Find("hipGetErrorName", error_name_));
#define GAMMAD_FIND(name, hip, ...) \
  GAMMAD_RETURN_IF_ERROR((name).Find(*this, #hip, #hip));
#define GAMMAD_FIND_SHARED(name, cuda, hip, ...) GAMMAD_FIND(name, hip)
  GAMMAD_HIP_FUNCTIONS(GAMMAD_FIND)
  GAMMAD_DRIVER_FUNCTIONS(GAMMAD_FIND_SHARED)
#undef GAMMAD_FIND_SHARED
#undef GAMMAD_FIND
  return init(0);
}

std::string Api::VersionText() const {
  return absl::StrCat("HIP ", version_ / 100, ".", version_ % 100);
}

absl::Status Api::CheckSharing() const {
  if (version_ >= 602) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      VersionText(),
      " cannot share a GPU's memory between processes; use ROCm 6.2 or later, "
      "or take the batches in host memory"));
}

absl::StatusOr<std::string> Api::ArchitectureOf(int device) const {
  DeviceProperties properties{};
  GAMMAD_RETURN_IF_ERROR(device_properties(&properties, device));
  const std::string target = properties.target.data();
  return target.substr(0, target.find(':'));
}

// hipCtxPopCurrent would not bring back the caller's device.
std::optional<int> Api::Enter(const driver_api::Place& place) const {
  int before = 0;
  if (!current_device(&before).ok() || before == place.device ||
      !set_device(place.device).ok())
    return std::nullopt;
  return before;
}

void Api::Leave(int before) const { set_device(before).IgnoreError(); }

// From ROCm 7 on, an error stays until it is taken, and the caller would blame
// its own next launch.
const char* Api::OnError(int result) const {
  take_last_error.plain();
  return error_name_(result);
}

// Before 7.1 it took the descriptor's address.
void* Api::ShareableHandle(int& fd) const {
  return version_ < 701 ? &fd : driver_api::Api::ShareableHandle(fd);
}

}  // namespace gammad::hip
