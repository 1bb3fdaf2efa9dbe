// The Level Zero loader opens libraries with RTLD_DEEPBIND, at which ASan stops
// the program. Linked into one, this drops the flag.

#include <dlfcn.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): ASan's own dlopen.
extern "C" void* __interceptor_dlopen(const char* file, int mode);

extern "C" void* dlopen(const char* file, int mode) noexcept {
  return __interceptor_dlopen(file, mode & ~RTLD_DEEPBIND);
}
