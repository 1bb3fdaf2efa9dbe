// What a program of this project must link in to run under ASan.

#include <dlfcn.h>
#include <sanitizer/lsan_interface.h>

#include <cstdlib>

// The daemon ends with quick_exit, which would skip the search for leaks.
[[maybe_unused]] static const int kChecksLeaks =
    std::at_quick_exit([] { __lsan_do_leak_check(); });

// NOLINTNEXTLINE(bugprone-reserved-identifier): ASan's own dlopen.
extern "C" void* __interceptor_dlopen(const char* file, int mode);

// The Level Zero loader opens libraries with RTLD_DEEPBIND, at which ASan stops
// the program. This drops the flag.
extern "C" void* dlopen(const char* file, int mode) noexcept {
  return __interceptor_dlopen(file, mode & ~RTLD_DEEPBIND);
}
