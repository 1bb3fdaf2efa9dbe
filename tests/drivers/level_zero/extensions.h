// Intel's own functions, which pin the caller's host memory.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EXTENSIONS_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EXTENSIONS_H_

#include <level_zero/ze_api.h>

namespace gammad::drivers::level_zero {

// zeDriverGetExtensionFunctionAddress.
ze_result_t GetExtensionFunction(ze_driver_handle_t driver, const char* name,
                                 void** function);

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EXTENSIONS_H_
