// What the scalar and the vector unit both do to words.
#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_BITS_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_BITS_H_

#include <cstdint>

namespace gammad::drivers::cdna {

inline uint32_t HighProduct(uint32_t a, uint32_t b) {
  return uint64_t{a} * b >> 32;
}

inline uint32_t Field(uint32_t word, uint32_t shift, uint32_t width) {
  return word >> shift & ((uint64_t{1} << width) - 1);
}

inline uint32_t Reversed(uint32_t word) {
  uint32_t reversed = 0;
  for (int bit = 0; bit < 32; ++bit)
    reversed |= (word >> bit & 1) << (31 - bit);
  return reversed;
}

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_BITS_H_
