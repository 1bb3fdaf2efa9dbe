// The faults that spoil a kernel's output.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_TAMPER_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_TAMPER_H_

#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/faults.h"

namespace gammad::drivers {

// Runs a launch whose pointers are the device's, subject to `modelled`,
// `repeat` and the `corrupt` family. Only gammad's own kernels are spoilt.
void RunTampered(const Launch& launch, const Faults& faults);

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_TAMPER_H_
