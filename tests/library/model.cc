// The same as model.f90, from C++.
#include <gammad/gammad.hpp>
#include <iostream>
#include <vector>

int main() {
  const std::vector<double> t = {1, 2, 3, 4, 5, 6};
  const auto first = [&](int64_t count) {
    return gammad::Array{t.data(), gammad::Dtype::kF64, {count}};
  };
  const auto model = gammad::Model::Create(
      "a = gamma(t[1, 0]) + c\nb = a * w[2]\nreturn a, b",
      {{"c", 0.5},
       {"w", first(3)},
       {"t", gammad::Array{t.data(), gammad::Dtype::kF64, {2, 3}}}});
  std::vector<double> x(6);
  if (!gammad::DefaultRng(42).Fill(*model, std::span(x)).ok()) return 1;

  const auto client = gammad::Client::Connect();
  const gammad::Samples samples = {.count = 5000, .seed = 7};
  const gammad::Sampler sampler(*client, model->Result("b"));
  const auto found = sampler.Quantiles(samples, {0.9});
  x.insert(x.end(),
           {sampler.Moments(samples)->moments.standard_error.value_or(0),
            found->values[0], found->shortfalls[0], found->intervals[0][0],
            found->intervals[0][1]});
  std::cout.precision(17);
  for (const double value : x) std::cout << value << "\n";
  const gammad::Sampler wrong(*client,
                              model->WithData({{"w", first(2)}})->Result("b"));
  std::cout << "2 " << wrong.Moments(samples).status().message() << "\n";
}
