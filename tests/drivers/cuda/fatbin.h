// Reads an uncompressed fatbin, or bare PTX.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_H_

#include <cuda.h>

#include <cstddef>
#include <string>

namespace gammad::drivers::cuda {

// What a device would load from a fatbin.
struct Image {
  bool HasKernel(const std::string& name) const;

  // The newest that the device could compile. It runs in the cubin's place.
  std::string ptx;
  std::string cubin;
  // Whether any PTX in the fatbin has the bf16 conversion instruction.
  bool native_conversions = false;
  size_t size = 0;
};

// Chooses for a device of compute capability `architecture` / 10. Fails with
// CUDA_ERROR_INVALID_IMAGE or CUDA_ERROR_NO_BINARY_FOR_GPU.
CUresult ReadImage(const void* data, int architecture, Image& image);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_H_
