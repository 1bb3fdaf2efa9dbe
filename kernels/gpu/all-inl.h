// The bodies of the GPU kernels, for every vendor. README.md says what the
// vendor's header defines before it includes this. The macros come from
// cmake/distribution.h.in.
// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/summary-inl.h"
#include "kernels/arithmetic/stored-inl.h"
#include "kernels/arithmetic/variates-inl.h"
#include GAMMAD_DISTRIBUTION_FILE
using Chosen = GAMMAD_DISTRIBUTION;
#include "kernels/gpu/convert-inl.h"
#include "kernels/gpu/sweep-inl.h"
#include "kernels/gpu/operands-inl.h"
#include GAMMAD_GPU_SAMPLER
#include "kernels/gpu/fill-inl.h"
#include "kernels/gpu/in_stream-inl.h"
#include "kernels/gpu/rows-inl.h"
#include "kernels/gpu/histogram-inl.h"
#include "kernels/gpu/moments-inl.h"
#include "kernels/gpu/stored-inl.h"
#include "kernels/gpu/tally-inl.h"
// clang-format on
