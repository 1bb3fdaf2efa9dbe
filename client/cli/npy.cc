#include "client/cli/npy.h"

#include "absl/strings/str_cat.h"
#include "kernels/spec.h"

namespace gammad::cli {

std::string NpyHeader(Dtype dtype, uint64_t count) {
  // Version 1.0, and the length of the text that pads the header to 128 bytes.
  constexpr size_t kSize = 128;
  std::string header("\x93NUMPY\x01\x00\x76\x00", 10);
  absl::StrAppend(&header, "{'descr': '<", dtype == Dtype::kBf16 ? "u" : "f",
                  SizeOf(dtype), "', 'fortran_order': False, 'shape': (", count,
                  ",), }");
  header.resize(kSize - 1, ' ');
  return header + "\n";
}

}  // namespace gammad::cli
