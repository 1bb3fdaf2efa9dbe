// The bodies of the GPU kernels, for every vendor. The entry point that
// includes this first defines ThreadIndex, GroupIndex, GroupCount, Barrier,
// AtomicAdd and HighestBit, and the conversions that convert-inl.h names.
// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/summary-inl.h"
#include "kernels/gpu/params-inl.h"
#include "kernels/gpu/block-inl.h"
#include "kernels/gpu/convert-inl.h"
#include "kernels/gpu/fill-inl.h"
#include "kernels/gpu/reduce-inl.h"
#include "kernels/gpu/histogram-inl.h"
// clang-format on
