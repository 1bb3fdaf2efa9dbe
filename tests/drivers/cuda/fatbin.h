// Reads an uncompressed fatbin.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_H_

#include <cuda.h>

#include <cstddef>
#include <string>

namespace gammad::drivers::cuda {

// What a device would load from a fatbin.
struct Image {
  bool HasKernel(const std::string& name) const;

  std::string code;  // A cubin, or else PTX.
  bool is_cubin = false;
  // Whether any PTX in the fatbin has the bf16 conversion instruction.
  bool native_conversions = false;
  size_t fatbin_size = 0;
  // Whose kernels it has. Any fatbin that is not a module counts as gamma's.
  std::string distribution;
};

// Chooses for a device of compute capability `architecture` / 10. Fails with
// CUDA_ERROR_INVALID_IMAGE or CUDA_ERROR_NO_BINARY_FOR_GPU.
CUresult ReadFatbin(const void* fatbin, int architecture, Image& image);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_H_
