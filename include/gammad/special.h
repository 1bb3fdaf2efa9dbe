// CDFs, quantiles and gamma's gradients, over arrays on the host or on a GPU:
//
//   gammad::Evaluate(gammad::GammaQuantile(gammad::ArrayOf(p), 2.5),
//   gammad::OutputOf(x, n));
//
// docs/tails.md describes them.
#ifndef GAMMAD_INCLUDE_GAMMAD_SPECIAL_H_
#define GAMMAD_INCLUDE_GAMMAD_SPECIAL_H_

#include <cmath>

#include "absl/status/statusor.h"
#include "gammad/device_queue.h"
#include "gammad/family.h"

namespace gammad {

// A function by its name, and its arguments.
using Function = Distribution;

inline Function GammaCdf(const Value& x, const Value& shape,
                         const Argument& scale = Scale(1),
                         Tail tail = Tail::kLower) {
  return {"gamma_cdf",
          {x.As("x"),
           shape.As("shape"),
           scale,
           {"upper", tail == Tail::kUpper ? 1.0 : 0.0}}};
}
inline Function GammaQuantile(const Value& p, const Value& shape,
                              const Argument& scale = Scale(1),
                              Tail tail = Tail::kLower) {
  return {"gamma_quantile",
          {p.As("p"),
           shape.As("shape"),
           scale,
           {"upper", tail == Tail::kUpper ? 1.0 : 0.0}}};
}
inline Function NormalCdf(const Value& x, const Value& loc = 0.0,
                          const Value& scale = 1.0, Tail tail = Tail::kLower) {
  return {"normal_cdf",
          {x.As("x"),
           loc.As("loc"),
           scale.As("scale"),
           {"upper", tail == Tail::kUpper ? 1.0 : 0.0}}};
}
inline Function NormalQuantile(const Value& p, const Value& loc = 0.0,
                               const Value& scale = 1.0,
                               Tail tail = Tail::kLower) {
  return {"normal_quantile",
          {p.As("p"),
           loc.As("loc"),
           scale.As("scale"),
           {"upper", tail == Tail::kUpper ? 1.0 : 0.0}}};
}
inline Function GammaShapeGradient(const Value& x, const Value& shape,
                                   const Argument& scale = Scale(1)) {
  return {"gamma_shape_gradient", {x.As("x"), shape.As("shape"), scale}};
}
inline Function DirichletGradient(const Value& log_gamma, const Value& log_rest,
                                  const Value& alpha,
                                  const Value& log_other = HUGE_VAL) {
  return {"dirichlet_gradient",
          {log_gamma.As("log_gamma"), log_rest.As("log_rest"),
           alpha.As("alpha"), log_other.As("log_other")}};
}

// Works as Rng::Fill does, and options.log chooses the function's form for
// logarithms. A bad argument gives NaN, unless options.checked is set.
absl::Status Evaluate(const Function& function, const Output& out,
                      FillOptions options = {});

// One value, on the CPU.
absl::StatusOr<double> Evaluate(const Function& function, bool log = false);

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_SPECIAL_H_
