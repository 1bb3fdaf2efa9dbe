// That of sampling, and that of dtypes and summaries.
// clang-format off
#include "kernels/arithmetic/sampling-inl.h"
#include "kernels/arithmetic/narrow-inl.h"
#include "kernels/arithmetic/leaf-inl.h"
#include "kernels/arithmetic/binning-inl.h"
// clang-format on
