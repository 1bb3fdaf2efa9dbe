// The instructions whose result, in each lane, follows from that lane's inputs.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_ARITHMETIC_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_ARITHMETIC_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "tests/drivers/cuda/ptx/program.h"

namespace gammad::drivers::ptx {

struct Operation {
  Handler run;
  Width result;
  std::vector<Width> inputs;
};

// By opcode with all its modifiers, such as "fma.rn.f64". Null if unknown.
//
// The vector forms of mov.b32 and mov.b64 are here with " pack", " low" or
// " high" after the opcode. "flush f32" is what .ftz does to each value.
const Operation* FindOperation(absl::string_view opcode);

// Copies the active lanes of the first input, and leaves the result's others.
Handler CopyActiveLanes(Width width);

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_ARITHMETIC_H_
