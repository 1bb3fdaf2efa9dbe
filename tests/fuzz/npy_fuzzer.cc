// Any bytes as a .npy file: an array that is accepted lies within them.

#include <cstdint>
#include <vector>

#include "client/cli/npy.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto array =
      gammad::cli::NpyArray::Parse({reinterpret_cast<const char*>(data), size});
  if (!array.ok()) return 0;
  std::vector<double> values(array->size());
  array->Read(0, values);
  return 0;
}
