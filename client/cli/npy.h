// NumPy's .npy format.
#ifndef GAMMAD_CLIENT_CLI_NPY_H_
#define GAMMAD_CLIENT_CLI_NPY_H_

#include <cstdint>
#include <string>

#include "kernels/job.h"

namespace gammad::cli {

// What precedes `count` values in one dimension. NumPy has no bf16, so its bits
// are stored as <u2.
std::string NpyHeader(Dtype dtype, uint64_t count);

}  // namespace gammad::cli

#endif  // GAMMAD_CLIENT_CLI_NPY_H_
