extern "C" __global__ void advance_clocks(const double* increments,
                                          double* clocks) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  clocks[i] += increments[i];
}
