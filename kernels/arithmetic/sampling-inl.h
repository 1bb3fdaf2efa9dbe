// The arithmetic that distributions are made of, in order of dependence. See
// README.md.
// clang-format off
#include "kernels/arithmetic/philox-inl.h"
#include "kernels/arithmetic/uniform-inl.h"
#include "kernels/arithmetic/elementary-inl.h"
#include "kernels/arithmetic/compose-inl.h"
#include "kernels/arithmetic/limits-inl.h"
#include "kernels/arithmetic/wide-inl.h"
#include "kernels/arithmetic/normal-inl.h"
#include "kernels/arithmetic/gamma_variate-inl.h"
#include "kernels/arithmetic/poisson_variate-inl.h"
#include "kernels/arithmetic/binomial_variate-inl.h"
#include "kernels/arithmetic/distribution-inl.h"
#include "kernels/arithmetic/gamma_output-inl.h"
#include "kernels/arithmetic/incomplete_gamma-inl.h"
#include "kernels/arithmetic/gamma_quantile-inl.h"
#include "kernels/arithmetic/gamma_gradient-inl.h"
#include "kernels/arithmetic/normal_tails-inl.h"
// clang-format on
