// The layout of nvcc 13's fatbins, which NVIDIA does not document: a header,
// then entries, each a header followed by code.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_FORMAT_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_FORMAT_H_

#include <cstdint>

namespace gammad::drivers::cuda {

struct FatbinHeader {
  static constexpr uint32_t kMagic = 0xba55ed50;

  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t entries_size;
};

// The start of an entry's header.
struct FatbinEntry {
  enum Kind : uint16_t { kPtx = 1, kCubin = 2 };

  Kind kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t code_size;
  uint32_t compressed_size;  // 0 if the code is not compressed.
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t architecture;  // Such as 90.
};

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_FATBIN_FORMAT_H_
