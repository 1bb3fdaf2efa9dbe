// The same as sequence.f90, from C++.
#include <cmath>
#include <gammad/gammad.hpp>
#include <iostream>
#include <vector>

int main() {
  const gammad::Sequence sequence(42, 7);
  const std::vector<uint64_t> ids = {900, 3, uint64_t{1} << 40};
  const std::vector<double> shapes = {0.5, 0, 7};
  const std::vector<double> pvals = {0.25, 0.7, 0.05};
  std::vector<double> x(3);
  const auto print = [&](const absl::Status& status) {
    for (const double value : x)
      std::cout << (status.ok() ? value : -1) << "\n";
  };
  std::cout.precision(17);

  print(sequence.Fill(
      {"gamma", {{"shape", gammad::ArrayOf(shapes)}, gammad::Rate(3)}}, ids,
      std::span(x)));
  if (sequence.At(ids[2], {.shape = 7, .rate = 3}).value() != x[2]) return 1;
  for (const uint64_t id : ids)
    std::cout << sequence.At(id, gammad::Beta(2, 0.5), true).value() << "\n";
  print(sequence.Fill(gammad::Binomial(1000, 0.7), ids, std::span(x)));

  gammad::Rng rng({42, 7, 900});
  std::cout << rng.Next(gammad::Binomial(1000, 0.7)).value() << "\n";
  print(
      rng.Fill(gammad::Multinomial(50, gammad::ArrayOf(pvals)), std::span(x)));

  std::cout << sequence.At(0, gammad::Beta(2, -1)).value_or(NAN) << "\n"
            << sequence.At(uint64_t{1} << 56, {.shape = 2}).value_or(NAN)
            << "\n2 "
            << rng.Next(gammad::Binomial((int64_t{1} << 53) + 1, 0.7))
                   .status()
                   .message()
            << "\n";
}
