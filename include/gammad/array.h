// Arrays that belong to the caller, on the host or on a GPU.
#ifndef GAMMAD_INCLUDE_GAMMAD_ARRAY_H_
#define GAMMAD_INCLUDE_GAMMAD_ARRAY_H_

#include <cstdint>
#include <iterator>
#include <type_traits>
#include <vector>

#include "gammad/types.h"

namespace gammad {

// The values of a parameter, in a float dtype. They are not copied. An array
// broadcasts to the dimensions of the result as in NumPy, so one with no
// dimensions is one value.
struct Array {
  const void* data = nullptr;
  Dtype dtype = Dtype::kF64;
  std::vector<int64_t> dimensions = {};
  // In bytes, for each dimension. Empty means C's order, with no gaps.
  std::vector<int64_t> strides = {};
};

// Where samples go, in C's order and with no gaps.
struct Output {
  void* data = nullptr;
  Dtype dtype = Dtype::kF64;
  std::vector<int64_t> dimensions = {};
};

// The dtype of double, float or int64_t.
template <typename T>
constexpr Dtype DtypeOf() {
  using Plain = std::remove_const_t<T>;
  static_assert(std::is_same_v<Plain, double> || std::is_same_v<Plain, float> ||
                std::is_same_v<Plain, int64_t>);
  if (std::is_same_v<Plain, int64_t>) return Dtype::kI64;
  return std::is_same_v<Plain, double> ? Dtype::kF64 : Dtype::kF32;
}

// An array of one dimension.
template <typename T>
Array ArrayOf(const T* data, size_t count) {
  return {data, DtypeOf<T>(), {static_cast<int64_t>(count)}};
}

// The same for a vector, a span or the like.
template <typename Container>
Array ArrayOf(const Container& values) {
  return ArrayOf(std::data(values), std::size(values));
}

// A result of one dimension.
template <typename T>
Output OutputOf(T* data, size_t count) {
  return {data, DtypeOf<T>(), {static_cast<int64_t>(count)}};
}

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_ARRAY_H_
