// The lanes for the instruction set that Highway is compiling for.
#if HWY_NATIVE_FMA && HWY_HAVE_FLOAT64 && HWY_TARGET != HWY_SCALAR && \
    HWY_TARGET != HWY_EMU128
#include "kernels/cpu/vector_lanes-inl.h"
#else
#include "kernels/cpu/portable_lanes-inl.h"
#endif
