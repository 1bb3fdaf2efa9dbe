// The same as family.f90, from C++.
#include <gammad/gammad.hpp>
#include <iostream>
#include <vector>

namespace {

template <typename T = double>
void Draw(gammad::Rng& rng, const gammad::Distribution& distribution,
          size_t count, bool log = false) {
  std::vector<T> values(count);
  const absl::Status status =
      rng.Fill(distribution, std::span(values), {.log = log});
  if (!status.ok()) {
    std::cout << "2 " << status.message() << "\n";
    return;
  }
  for (const T value : values) std::cout << value << "\n";
}

}  // namespace

int main() {
  using gammad::Rate;
  const std::vector<double> alpha = {0.5, 2, 1};
  std::cout.precision(17);
  gammad::Rng rng = gammad::DefaultRng(42);
  Draw(rng, gammad::Beta(2, 0.5), 2);
  Draw<int64_t>(rng, gammad::Poisson(1e17), 2);
  Draw(rng, gammad::Dirichlet(gammad::ArrayOf(alpha)), 6);
  Draw(rng, gammad::Dirichlet(gammad::ArrayOf(alpha), 0), 2, true);
  Draw(rng, gammad::TruncatedGamma(2, 1, 3, Rate(4)), 2);
  std::cout << *gammad::Evaluate(gammad::GammaQuantile(0.25, 3, Rate(2),
                                                       gammad::Tail::kUpper))
            << "\n";
  const gammad::Sampler sampler(*gammad::Client::Connect(),
                                gammad::StandardT(4));
  const auto found = sampler.Quantiles({.count = 5000, .seed = 7}, {0.9});
  std::cout << found->values[0] << "\n" << found->shortfalls[0] << "\n";
  Draw(rng, gammad::Dirichlet(gammad::ArrayOf(alpha)), 2);
}
