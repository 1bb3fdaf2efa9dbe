// Samples and parameters in host memory, in each dtype.
#ifndef GAMMAD_KERNELS_WORK_DTYPES_H_
#define GAMMAD_KERNELS_WORK_DTYPES_H_

#include <array>
#include <cstddef>
#include <cstring>
#include <vector>

#include "absl/strings/string_view.h"
#include "gammad/types.h"

namespace gammad {

// Those that every distribution has.
inline constexpr std::array kDtypes = {Dtype::kF64, Dtype::kF32, Dtype::kF16,
                                       Dtype::kBf16};

absl::string_view NameOf(Dtype dtype);

// Element i of an array at any alignment.
template <typename T>
T ReadElement(const std::byte* data, size_t i) {
  T value;
  std::memcpy(&value, data + i * sizeof(T), sizeof(T));
  return value;
}

// The same for an array of any dtype.
double Widen(Dtype dtype, const std::byte* data, size_t i);
std::vector<double> WidenAll(Dtype dtype, const std::byte* data, size_t count);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_DTYPES_H_
