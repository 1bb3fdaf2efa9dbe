// With an argument, it runs on the GPU. Without one, it runs nvcc's host code.
#include <vector>

#include "samples.h"

__global__ void Make(double* out) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < kCount) out[i] = SampleNumber(i);
}

int main(int count, char**) {
  std::vector<double> samples(kCount);
  if (count == 1) {
    for (int i = 0; i < kCount; ++i) samples[i] = SampleNumber(i);
    return Write(samples.data());
  }
  double* out = nullptr;
  cudaMalloc(&out, kCount * sizeof(double));
  Make<<<kCount / 256 + 1, 256>>>(out);
  return cudaMemcpy(samples.data(), out, kCount * sizeof(double),
                    cudaMemcpyDeviceToHost) == cudaSuccess
             ? Write(samples.data())
             : 1;
}
