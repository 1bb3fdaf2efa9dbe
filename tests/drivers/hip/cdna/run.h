#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_RUN_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_RUN_H_

#include <cstdint>
#include <span>

#include "tests/drivers/hip/cdna/program.h"

namespace gammad::drivers::cdna {

// Runs a launch to its end, on the calling thread. Its pointers are bound.
void Run(const Program& program, uint32_t groups,
         std::span<const Argument> arguments);

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_RUN_H_
