// With -fopenmp it is a target region, which runs on the host if there is no
// GPU.
#include <vector>

#include "samples.h"

int main() {
  std::vector<double> samples(kCount);
  double* const out = samples.data();
#ifdef _OPENMP
#pragma omp target teams distribute parallel for map(from : out [0:kCount])
#endif
  for (int i = 0; i < kCount; ++i) out[i] = SampleNumber(i);
  return Write(out);
}
