// The tables and coefficients of the arithmetic.
#ifndef GAMMAD_KERNELS_ARITHMETIC_CONSTANTS_H_
#define GAMMAD_KERNELS_ARITHMETIC_CONSTANTS_H_

#include "kernels/target.h"

namespace gammad {
#include "kernels/arithmetic/constants-inl.h"
#include "kernels/arithmetic/special_constants-inl.h"
}  // namespace gammad

#endif  // GAMMAD_KERNELS_ARITHMETIC_CONSTANTS_H_
