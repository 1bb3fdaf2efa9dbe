#include <sycl/sycl.hpp>

#include "samples.h"

int main() {
  sycl::queue queue;
  double* const out = sycl::malloc_shared<double>(kCount, queue);
  queue
      .parallel_for(
          kCount,
          [=](sycl::id<1> i) { out[i] = SampleNumber(static_cast<int>(i)); })
      .wait_and_throw();
  return Write(out);
}
