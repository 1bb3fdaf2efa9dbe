// Ranges of the caller's own host memory that it has had the driver pin. Every
// function is thread-safe.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_PINS_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_PINS_H_

#include <cstddef>
#include <memory>

#include "tests/drivers/common/pages.h"
#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers {

struct Pin {
  bool Contains(const void* address, size_t bytes) const {
    const size_t offset = Distance(begin, address);
    return offset < size && bytes <= size - offset;
  }

  bool Serves(const void* user) const { return portable || user == context; }

  const void* begin;
  size_t size;
  const void* context;  // Null if the driver as a whole has it.
  bool portable;
  const PhysicalDevice& device;  // For the counters.
};

// Returns false if `pin` overlaps another.
bool AddPin(const Pin& pin);

// The pin that has `address`, or null. Holding the result keeps it in use.
std::shared_ptr<const Pin> FindPin(const void* address);

// Removes the pin that has `address`, or returns false. It is a misuse if the
// pin is in use, or if the caller has already unmapped its memory.
bool RemovePin(const void* address);

// Removes the pins of a context that is going away.
void RemovePins(const void* context);

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_PINS_H_
