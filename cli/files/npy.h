// NumPy's .npy format.

#ifndef GAMMAD_CLI_FILES_NPY_H_
#define GAMMAD_CLI_FILES_NPY_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cli/files/binary_array.h"
#include "cli/files/input_file.h"
#include "kernels/work/kernel_job.h"

namespace gammad::cli {

constexpr absl::string_view kNpyMagic = "\x93NUMPY";

// As Python writes the tuple.
std::string ToString(const Dimensions& dimensions);

// What precedes an array in C order. NumPy has no bf16, so its bits are stored
// as <u2.
std::string NpyHeader(Dtype dtype, const Dimensions& dimensions);

// The array of floats or integers in a file that begins with kNpyMagic, in
// format versions 1 to 3. The array must end where the file does.
absl::StatusOr<BinaryArray> ParseNpy(const InputFile& file);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_NPY_H_
