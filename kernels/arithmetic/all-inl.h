// The arithmetic that every distribution shares, in order of dependence. See
// README.md.
// clang-format off
#include "kernels/arithmetic/philox-inl.h"
#include "kernels/arithmetic/random_bits-inl.h"
#include "kernels/arithmetic/uniform-inl.h"
#include "kernels/arithmetic/elementary-inl.h"
#include "kernels/arithmetic/normal-inl.h"
#include "kernels/arithmetic/narrow-inl.h"
#include "kernels/arithmetic/leaf-inl.h"
#include "kernels/arithmetic/binning-inl.h"
// clang-format on
