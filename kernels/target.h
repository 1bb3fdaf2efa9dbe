// What the compilers spell differently. Code that includes this header builds
// as host C++, as CUDA, as HIP and as C++ for OpenCL, so it keeps to C++17 and
// uses no standard library.
#ifndef GAMMAD_KERNELS_TARGET_H_
#define GAMMAD_KERNELS_TARGET_H_

#if defined(__OPENCL_CPP_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
using uint8_t = uchar;
using uint16_t = ushort;
using uint32_t = uint;
using uint64_t = ulong;
using int64_t = long;
#define GAMMAD_METHOD inline __attribute__((always_inline))
#define GAMMAD_FN static GAMMAD_METHOD
#define GAMMAD_TABLE static __constant constexpr
#define GAMMAD_SERIES GAMMAD_TABLE
#define GAMMAD_LOCAL __local
#define GAMMAD_GLOBAL __global
#define GAMMAD_UNROLL _Pragma("unroll")
#define GAMMAD_UNROLL_FULLY GAMMAD_UNROLL
// The translator makes invalid SPIR-V of a loop hint that outlives unrolling.
#define GAMMAD_NO_UNROLL

#elif defined(__CUDACC__)

#include <cstdint>
// A caller's own .cu file uses the installed headers on the host too.
#ifdef GAMMAD_DEVICE_ONLY
#define GAMMAD_METHOD __device__ __forceinline__
#else
#define GAMMAD_METHOD __host__ __device__ __forceinline__
#endif
#define GAMMAD_FN static GAMMAD_METHOD
#define GAMMAD_TABLE static __device__ constexpr
// An f64 takes one instruction to fetch from there, and two as a literal.
#define GAMMAD_SERIES static __constant__
#define GAMMAD_LOCAL
#define GAMMAD_GLOBAL
#define GAMMAD_UNROLL _Pragma("unroll")
#define GAMMAD_UNROLL_FULLY GAMMAD_UNROLL
#define GAMMAD_NO_UNROLL _Pragma("unroll 1")

#elif defined(__HIP__) && defined(GAMMAD_DEVICE_ONLY)

#include <stdint.h>
#define GAMMAD_METHOD __attribute__((device, always_inline)) inline
#define GAMMAD_FN static GAMMAD_METHOD
#define GAMMAD_TABLE static __attribute__((device)) constexpr
// As literals, they would stay in registers for the whole of a kernel.
#define GAMMAD_SERIES static __attribute__((constant, used))
#define GAMMAD_LOCAL
#define GAMMAD_GLOBAL
#define GAMMAD_UNROLL _Pragma("unroll")
#define GAMMAD_UNROLL_FULLY GAMMAD_UNROLL
#define GAMMAD_NO_UNROLL _Pragma("unroll 1")

#else

#include <bit>
#include <cmath>
#include <cstdint>
#define GAMMAD_METHOD inline __attribute__((always_inline))
#define GAMMAD_FN GAMMAD_METHOD
#define GAMMAD_TABLE inline constexpr
#define GAMMAD_SERIES GAMMAD_TABLE
#define GAMMAD_LOCAL
#define GAMMAD_GLOBAL
#define GAMMAD_UNROLL _Pragma("GCC unroll 16")
#define GAMMAD_UNROLL_FULLY _Pragma("GCC unroll 64")
#define GAMMAD_NO_UNROLL

#endif

// Inlines a lambda. It stands after the parameters.
#define GAMMAD_INLINE __attribute__((always_inline))

#endif  // GAMMAD_KERNELS_TARGET_H_
