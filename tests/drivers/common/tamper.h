// The faults that spoil a kernel's output.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_TAMPER_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_TAMPER_H_

#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/faults.h"

namespace gammad::drivers {

// Applies `repeat` and the `corrupt` family to a launch that has just run, and
// whose pointers are the device's.
void Tamper(const Launch& launch, const Faults& faults);

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_TAMPER_H_
