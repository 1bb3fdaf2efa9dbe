// What the callers' compilers spell differently.

#if defined(__CUDACC__) || defined(__HIP__)
#define GAMMAD_DEVICE_TWO_SIDES
#define GAMMAD_METHOD __attribute__((host, device, always_inline)) inline
#else
#define GAMMAD_METHOD __attribute__((always_inline)) inline
#endif
#if defined(__NVCC__)
#undef GAMMAD_METHOD
#define GAMMAD_METHOD __host__ __device__ __forceinline__
#endif
#define GAMMAD_FN GAMMAD_METHOD
#define GAMMAD_INLINE
#define GAMMAD_SERIES GAMMAD_TABLE

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define GAMMAD_UNROLL _Pragma("unroll")
#elif defined(__NVCC__)
#define GAMMAD_UNROLL
#else
#define GAMMAD_UNROLL _Pragma("GCC unroll 16")
#endif
#define GAMMAD_UNROLL_FULLY GAMMAD_UNROLL
#define GAMMAD_NO_UNROLL

// Whose instructions this pass of the compiler makes. The macros of the host
// stay defined in a device's pass. With OpenMP, g++ makes one pass for both.
#if defined(__CUDA_ARCH__) || defined(__NVPTX__)
#define GAMMAD_DEVICE_PTX
#elif defined(__AMDGCN__)
#define GAMMAD_DEVICE_AMD
#elif defined(__SYCL_DEVICE_ONLY__) || defined(__SPIR__) || defined(__SPIRV__)
#define GAMMAD_DEVICE_SPIRV
#elif defined(__x86_64__) && \
    (defined(__clang__) || defined(__NVCC__) || !defined(_OPENMP))
#define GAMMAD_DEVICE_X86
#endif

// It stands first in a body. At a file's level it would leak into the caller's
// code, since GPU targets ignore the pragma that would undo it.
#if defined(__clang__) && !defined(__NVCC__) && \
    (__clang_major__ >= 18 || defined(__INTEL_LLVM_COMPILER))
#define GAMMAD_DEVICE_STRICT \
  _Pragma("clang fp contract(off) reassociate(off) reciprocal(off)")
#elif defined(__clang__) && !defined(__NVCC__)
#define GAMMAD_DEVICE_STRICT _Pragma("clang fp contract(off) reassociate(off)")
#else
#define GAMMAD_DEVICE_STRICT
#endif
