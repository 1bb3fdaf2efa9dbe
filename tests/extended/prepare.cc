// Prints what Prepare says of SYCL's default queue, through the prebuilt
// bridge.
#define SYCL_DISABLE_FSYCL_SYCLHPP_WARNING
#include <cstdio>
#include <gammad/gammad.hpp>
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  std::puts(
      gammad::Prepare(gammad::DeviceQueue::Sycl(&queue)).ToString().c_str());
}
