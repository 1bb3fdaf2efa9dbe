// One lane with the memory access of vector_lanes-inl.h, for targets on which
// Highway's MulAdd is not fused. Here fma is the C library's, which always is.

#include "kernels/arithmetic/scalar_lanes-inl.h"

constexpr uint32_t kLanes = 1;

template <typename T>
GAMMAD_FN T Load(const T* from) {
  return *from;
}
template <typename From, typename To>
GAMMAD_FN void Store(From x, To* to) {
  *to = static_cast<To>(x);
}
GAMMAD_FN F64 OneIf(Mask m) { return m ? 1 : 0; }
template <typename Ints>
GAMMAD_FN F64 FromInt32s(Ints x) {
  return x[0];
}
GAMMAD_FN U64 Iota(uint64_t first) { return first; }
GAMMAD_FN uint64_t MaskBits(Mask m) { return m ? 1 : 0; }
template <typename Entry, typename Key>
GAMMAD_FN U64 LookupAt(const Entry* table, const Key* keys, uint64_t mask) {
  return std::bit_cast<U64>(table[std::bit_cast<uint64_t>(*keys) & mask]);
}
