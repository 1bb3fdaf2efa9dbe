#ifndef GAMMAD_SERVER_POOL_METER_H_
#define GAMMAD_SERVER_POOL_METER_H_

#include <atomic>
#include <cstdint>

namespace gammad {

// What one call has had of the devices. The scheduler writes it, and anyone may
// read.
struct Meter {
  std::atomic<uint64_t> samples = 0;
  std::atomic<double> device_seconds = 0;
  std::atomic<double> wait_seconds = -1;  // For its first slice, once it has.
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_METER_H_
