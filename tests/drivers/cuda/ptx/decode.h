// Reads a kernel from PTX.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_DECODE_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_DECODE_H_

#include <memory>
#include <string>

#include "tests/drivers/cuda/ptx/program.h"

namespace gammad::drivers::ptx {

// It is a misuse if the kernel is missing, or if it or a function that it calls
// has any instruction, modifier or directive that the interpreter does not
// know, even where no thread would go.
std::unique_ptr<const Program> Decode(std::string ptx, std::string kernel);

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_DECODE_H_
