// libgammad_sycl.so.N: the bridge for callers that have only the address of a
// queue. N is that of the libsycl.so.N which it was built for.
#include "gammad/sycl.hpp"

extern "C" __attribute__((visibility("default"))) const gammad::SyclBridge*
gammad_sycl_bridge() {
  return &gammad::sycl_internal::kBridge;
}
