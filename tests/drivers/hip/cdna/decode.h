#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_DECODE_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_DECODE_H_

#include <string>
#include <vector>

#include "tests/drivers/hip/cdna/program.h"

namespace gammad::drivers::cdna {

// Reads LLVM's disassembly of a kernel in a code object. An instruction or a
// modifier that the emulator does not know is a misuse, even if unreached.
std::vector<Instruction> Decode(const std::string& image,
                                const std::string& kernel);

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_DECODE_H_
