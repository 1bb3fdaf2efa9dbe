// Samples or parameters, from a file in any of the formats that gammactl reads.

#ifndef GAMMAD_CLI_FILES_NUMBER_FILE_H_
#define GAMMAD_CLI_FILES_NUMBER_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/files/binary_array.h"
#include "cli/files/text_layout.h"
#include "gammad/request.h"
#include "kernels/work/kernel_job.h"

namespace gammad::cli {

struct NumberFileOptions {
  ColumnChoice column = {};
  // The type of the values in a .bin file. For a .npy of 16-bit integers, bf16
  // says that they are its bits, and any other that they are numbers.
  std::optional<Dtype> dtype = std::nullopt;
  // The flag that gives it, for messages.
  std::string dtype_flag = "--dtype";
  uint64_t most = UINT64_MAX;  // A file of more values is refused.
};

struct NumberFile {
  uint64_t size = 0;
  std::optional<Dimensions> dimensions = std::nullopt;  // Only a .npy has them.
  std::optional<Dtype> dtype = std::nullopt;            // Text has none.
  // In C order. It must be asked only for values that exist.
  Column values = nullptr;
  // What the user should know of how the file was understood.
  std::vector<std::string> notes = {};
  bool lacks_dtype = false;  // So that the options' dtype has a say.
  uint64_t columns = 1;      // Of a text file, that were read.
};

// A file is a .npy if it begins as one, raw values if its name ends in .bin,
// and otherwise text. Errors name the file, and so do those of `values`.
absl::StatusOr<NumberFile> OpenNumberFile(const std::string& path,
                                          const NumberFileOptions& options);

// Those in a text file's header, if it has one.
absl::StatusOr<std::vector<std::string>> ColumnNamesOf(const std::string& path);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_NUMBER_FILE_H_
