// The bodies of the GPU kernels, for every vendor. README.md says what the
// vendor's header defines before it includes this.
// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/summary-inl.h"
#include "kernels/gpu/convert-inl.h"
#include "kernels/gpu/sweep-inl.h"
#include "kernels/gpu/gamma-inl.h"
#include "kernels/gpu/fill-inl.h"
#include "kernels/gpu/histogram-inl.h"
#include "kernels/gpu/moments-inl.h"
#include "kernels/gpu/merge-inl.h"
// clang-format on
