// GPU drivers are opened at run time, so that one binary starts on any node.
#ifndef GAMMAD_COMMON_SHARED_LIBRARY_H_
#define GAMMAD_COMMON_SHARED_LIBRARY_H_

#include <dlfcn.h>

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace gammad {

// A library that stays loaded: drivers start threads that outlive their users.
class SharedLibrary {
 public:
  static absl::StatusOr<SharedLibrary> Open(const char* name) {
    void* handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it per thread.
    if (handle == nullptr) return absl::NotFoundError(dlerror());
    return SharedLibrary(name, handle);
  }

  template <typename Function>
  absl::Status Find(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, symbol));
    if (function != nullptr) return absl::OkStatus();
    return absl::NotFoundError(absl::StrCat(name_, " has no ", symbol));
  }

 private:
  SharedLibrary(const char* name, void* handle)
      : name_(name), handle_(handle) {}

  std::string name_;
  void* handle_;
};

}  // namespace gammad

#endif  // GAMMAD_COMMON_SHARED_LIBRARY_H_
