// Particles that each wait a gamma-distributed time between collisions, sampled
// inside the simulation's own kernel. The library then makes the first step's
// samples again, on the same CUDA stream, to show that both ways give the same
// bits.
//
//   nvcc -std=c++20 particles.cu $(pkg-config --cflags --libs gammad)

#include <cmath>
#include <cstdio>
#include <gammad/device.hpp>
#include <gammad/gammad.hpp>

constexpr uint64_t kSeed = 42;
constexpr int kParticles = 1 << 20;
constexpr int kSteps = 16;

// Each pair of a step and a particle has an index of its own.
__global__ void Advance(gammad::device::Sequence sequence, int step,
                        const double* shapes, double* clocks) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  clocks[i] += sequence.Gamma(uint64_t{kParticles} * step + i, shapes[i], 0.5);
}

int main() {
  cudaStream_t stream = nullptr;
  double* shapes = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess ||
      cudaMallocManaged(&shapes, 3 * kParticles * sizeof(double)) !=
          cudaSuccess) {
    std::puts("There is no CUDA device.");
    return 1;
  }
  double* const clocks = shapes + kParticles;
  double* const again = clocks + kParticles;
  for (int i = 0; i < kParticles; ++i) {
    shapes[i] = i % 2 == 0 ? 0.5 : 3.5;
    clocks[i] = 0;
  }

  const gammad::device::Sequence sequence(kSeed);
  Advance<<<kParticles / 256, 256, 0, stream>>>(sequence, 0, shapes, clocks);
  const absl::Status filled = gammad::DefaultRng(kSeed).Fill(
      {"gamma",
       {{"shape", gammad::ArrayOf(shapes, kParticles)}, {"scale", 0.5}}},
      std::span(again, kParticles),
      {.queue = gammad::DeviceQueue::Cuda(stream)});
  cudaStreamSynchronize(stream);
  if (!filled.ok() || !std::equal(clocks, clocks + kParticles, again)) {
    std::printf("The two ways differ. %s\n", filled.ToString().c_str());
    return 1;
  }

  for (int step = 1; step < kSteps; ++step)
    Advance<<<kParticles / 256, 256, 0, stream>>>(sequence, step, shapes,
                                                  clocks);
  cudaStreamSynchronize(stream);
  double mean = 0;
  for (int i = 0; i < kParticles; ++i) mean += clocks[i] / kParticles;
  // The mean shape is 2, so a step has the mean 1 and the variance 1/2.
  std::printf("The mean time is %.4f, and should be near %d.\n", mean, kSteps);
  return std::abs(mean - kSteps) < 5 * std::sqrt(0.5 * kSteps / kParticles) ? 0
                                                                            : 1;
}
