// The instructions that the emulator knows, by name. Each returns null for
// others.
#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_OPERATIONS_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_OPERATIONS_H_

#include <string>

#include "tests/drivers/hip/cdna/program.h"

namespace gammad::drivers::cdna {

// `name` has no suffix for its encoding. Each may add the operands that the
// name implies.
Handler FindScalar(const std::string& name, Instruction& instruction);
Handler FindVector(const std::string& name, Instruction& instruction);
Handler FindAccess(const std::string& name, Instruction& instruction);

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_OPERATIONS_H_
