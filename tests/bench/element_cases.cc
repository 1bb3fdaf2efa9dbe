// A shape and a scale for each sample on one CPU thread, beside NumPy on the
// same arrays. NumPy runs in a process that waits for each turn.

#include <cmath>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/elements.h"
#include "kernels/spec.h"
#include "tests/bench/bench.h"
#include "tests/bench/child.h"

namespace gammad::bench {
namespace {

constexpr size_t kElements = 1 << 18;

// standard_gamma with `out`, then a product in place, is its fastest way.
constexpr const char* kPeer = R"(
import os, sys, numpy as np
shapes, scales = np.frombuffer(sys.stdin.buffer.read(16 << 18)).reshape(2, -1)
generator, out = np.random.default_rng(), np.empty(shapes.size)
while os.write(1, np.__version__.encode()) and os.read(0, 1):
    generator.standard_gamma(shapes, out=out)
    out *= scales
)";

}  // namespace

void AddElementCases() {
  // Shapes, then scales, from 0.1 to 100 and even in their logarithms.
  const auto arrays = std::make_shared<std::vector<double>>(2 * kElements);
  std::mt19937_64 random(1);
  for (double& x : *arrays)
    x = std::pow(10, std::uniform_real_distribution(-1.0, 2.0)(random));
  AddCase(
      "cpu/each/f64", kElements,
      [arrays, out = std::vector<double>(kElements)]() mutable {
        GAMMAD_RETURN_IF_ERROR(ValidateElements(Parameter::kShape, *arrays, 0));
        cpu::FillEach(MakeJob({.count = kElements}),
                      {arrays->data(), arrays->data() + kElements, {1, 1}},
                      out.data());
        return absl::OkStatus();
      });

  const absl::StatusOr<std::string> version =
      [&]() -> absl::StatusOr<std::string> {
    GAMMAD_ASSIGN_OR_RETURN(const std::shared_ptr<Child> peer,
                            Child::Start({"python3", "-c", kPeer}));
    GAMMAD_ASSIGN_OR_RETURN(
        std::string reply,
        peer->Ask({reinterpret_cast<const char*>(arrays->data()),
                   arrays->size() * sizeof(double)}));
    AddCase("numpy/each/f64", kElements,
            [peer] { return peer->Ask("x").status(); });
    return reply;
  }();
  Compare("cpu/each/f64", "numpy/each/f64", "at least 4");
  AddNote([version] {
    return version.ok() ? "NumPy is " + *version
                        : absl::StrCat("NumPy was not measured: ",
                                       version.status().message());
  });
}

}  // namespace gammad::bench
