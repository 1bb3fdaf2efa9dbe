// gammad's samples inside your own kernel, with the daemon's bits:
//
//   const gammad::device::Sequence sequence(seed, stream);
//   double x = sequence.Gamma(index, shape, scale);
//
// It needs C++17 and nothing else, and works in CUDA, HIP, SYCL, OpenMP and
// Kokkos kernels and in host code. It keeps its bits under each compiler's
// default flags, and with contraction on. Run SelfTest once where you will
// sample, since some flags change results and cannot be seen from here.
//
// A sample is a pure function of its arguments. Two with the same seed, stream
// and index use the same random bits, even if their parameters differ, so give
// each sample its own index. Bad parameters, or an index from 2^56 on, give
// NaN, or a count of -1.
#ifndef GAMMAD_DEVICE_HPP_
#define GAMMAD_DEVICE_HPP_

#include <cstdint>

#if defined(__FAST_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error \
    "<gammad/device.hpp> cannot keep its bits under -ffast-math or -ffinite-math-only"
#endif

// Older ones may make a square root of the GPU's approximate instruction alone.
#if defined(__AMDGCN__) && __clang_major__ < 18
#error \
    "<gammad/device.hpp> cannot keep its bits on AMD's GPUs before clang 18, which came with ROCm 6.2"
#endif

// clang-format off
#include "kernels/device_header/compilers-inl.h"

#if defined(_OPENMP) && !defined(__CUDACC__)
#pragma omp declare target
#endif

namespace gammad::device {
namespace internal {

using std::uint32_t;
using std::uint64_t;

#include "kernels/device_header/tables-inl.h"
#include "kernels/device_header/job-inl.h"
#include "kernels/device_header/lanes-inl.h"
#include "kernels/device_header/float_mode-inl.h"
#include "kernels/arithmetic/keys-inl.h"
#include "kernels/arithmetic/sampling-inl.h"
#include "kernels/arithmetic/variates-inl.h"
#include "distributions/all-inl.h"

}  // namespace internal

#include "kernels/device_header/prepared-inl.h"
#include "kernels/device_header/sequence-inl.h"
#include "kernels/device_header/special-inl.h"
#include "kernels/device_header/self_test-inl.h"
// clang-format on

}  // namespace gammad::device

#if defined(_OPENMP) && !defined(__CUDACC__)
#pragma omp end declare target
#endif

#endif  // GAMMAD_DEVICE_HPP_
