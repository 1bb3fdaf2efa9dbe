// An array of numbers that lie one after another in a file.

#ifndef GAMMAD_CLI_FILES_BINARY_ARRAY_H_
#define GAMMAD_CLI_FILES_BINARY_ARRAY_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/files/input_file.h"
#include "gammad/request.h"
#include "kernels/work/kernel_job.h"

namespace gammad::cli {

using Dimensions = std::vector<uint64_t>;

struct BinaryArray {
  enum class Kind { kFloat, kBf16, kSigned, kUnsigned };

  // That of samples with these elements, and f64 for any others.
  Dtype dtype() const;

  uint64_t offset = 0;  // Of the first element in the file.
  uint64_t size = 1;
  Kind kind = Kind::kFloat;
  size_t width = sizeof(double);
  bool big_endian = false;
  std::optional<Dimensions> dimensions = std::nullopt;
  bool fortran_order = false;
};

// Whether an f64 holds an integer of this magnitude exactly.
inline bool FitsF64(uint64_t magnitude) {
  return magnitude >> std::countr_zero(magnitude | uint64_t{1} << 63) >> 53 ==
         0;
}

// Gives the elements in C order, and must be asked only for those that exist.
// An integer that an f64 cannot hold is an error.
// It reads them when asked, but an array in Fortran order is loaded at once.
absl::StatusOr<Column> ElementsOf(const BinaryArray& array,
                                  const std::shared_ptr<const InputFile>& file);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_BINARY_ARRAY_H_
