#include "engine/sycl/find_bridge.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/shared_library.h"
#include "common/status_macros.h"

namespace gammad {
namespace {

// The N of the libsycl.so.N that is loaded, or nothing.
std::string RuntimeVersion() {
  std::string version;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        const std::string file =
            std::filesystem::path(library->dlpi_name).filename();
        absl::string_view rest = file;
        if (!absl::ConsumePrefix(&rest, "libsycl.so.")) return 0;
        *static_cast<std::string*>(found) =
            std::string(rest.substr(0, rest.find('.')));
        return 1;
      },
      &version);
  return version;
}

}  // namespace

absl::StatusOr<const SyclBridge*> FindSyclBridge() {
  static std::atomic<const SyclBridge*> found = nullptr;
  if (found != nullptr) return found.load();
  const std::string version = RuntimeVersion();
  if (version.empty())
    return absl::FailedPreconditionError(
        "a SYCL queue was given, but this process has no libsycl.so");
  const std::string name = "libgammad_sycl.so." + version;
  Dl_info self{};
  dladdr(&found, &self);
  const std::filesystem::path beside =
      std::filesystem::path(self.dli_fname).replace_filename(name);
  const absl::StatusOr<SharedLibrary> library = SharedLibrary::Open(
      std::filesystem::exists(beside) ? beside.c_str() : name.c_str());
  if (!library.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "there is no bridge to this process's libsycl.so.", version,
        "; run `python -m gammad.sycl build --output ",
        beside.parent_path().string(), "` (", library.status().message(), ")"));
  }
  const SyclBridge* (*get)() = nullptr;
  GAMMAD_RETURN_IF_ERROR(library->Find("gammad_sycl_bridge", get));
  if (get()->size < sizeof(SyclBridge))
    return absl::FailedPreconditionError(
        absl::StrCat(name, " is of an older gammad; build it again"));
  return found = get();
}

}  // namespace gammad
