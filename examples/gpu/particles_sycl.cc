// Particles that each wait a gamma-distributed time between collisions, sampled
// inside the simulation's own kernel. The library then makes the first step's
// samples again, on the same SYCL queue, to show that both ways give the same
// bits.
//
//   icpx -fsycl -std=c++20 particles_sycl.cc $(pkg-config --cflags --libs
//   gammad)

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <gammad/device.hpp>
#include <gammad/gammad.hpp>
#include <gammad/sycl.hpp>
#include <numeric>

int main() {
  constexpr uint64_t kSeed = 42;
  constexpr size_t kParticles = 1 << 20;
  constexpr int kSteps = 16;

  sycl::queue queue(sycl::property::queue::in_order{});
  double* const shapes = sycl::malloc_shared<double>(3 * kParticles, queue);
  double* const clocks = shapes + kParticles;
  double* const again = clocks + kParticles;
  queue.parallel_for(kParticles, [=](size_t i) {
    shapes[i] = i % 2 == 0 ? 0.5 : 3.5;
    clocks[i] = 0;
  });

  // Each pair of a step and a particle has an index of its own.
  const auto advance = [&,
                        sequence = gammad::device::Sequence(kSeed)](int step) {
    queue.parallel_for(kParticles, [=](size_t i) {
      clocks[i] += sequence.Gamma(kParticles * step + i, shapes[i], 0.5);
    });
  };

  advance(0);
  const absl::Status filled = gammad::DefaultRng(kSeed).Fill(
      {"gamma",
       {{"shape", gammad::ArrayOf(shapes, kParticles)}, {"scale", 0.5}}},
      std::span(again, kParticles), {.queue = gammad::SyclQueue(queue)});
  queue.wait();
  if (!filled.ok() || !std::equal(clocks, clocks + kParticles, again)) {
    std::printf("The two ways differ. %s\n",
                std::string(filled.message()).c_str());
    return 1;
  }

  for (int step = 1; step < kSteps; ++step) advance(step);
  queue.wait();
  const double mean =
      std::accumulate(clocks, clocks + kParticles, 0.0) / kParticles;
  // The mean shape is 2, so a step has the mean 1 and the variance 1/2.
  std::printf("The mean time is %.4f, and should be near %d.\n", mean, kSteps);
  return std::abs(mean - kSteps) < 5 * std::sqrt(0.5 * kSteps / kParticles) ? 0
                                                                            : 1;
}
