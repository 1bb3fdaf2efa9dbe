#ifndef GAMMAD_SERVER_FOOTPRINT_H_
#define GAMMAD_SERVER_FOOTPRINT_H_

#include <unistd.h>

#include <cstdint>
#include <fstream>

namespace gammad {

// This process's memory, in bytes.
struct Footprint {
  uint64_t mapped = 0;
  uint64_t resident = 0;
};

inline Footprint MeasureFootprint() {
  Footprint pages;
  std::ifstream("/proc/self/statm") >> pages.mapped >> pages.resident;
  const uint64_t size = sysconf(_SC_PAGESIZE);
  return {pages.mapped * size, pages.resident * size};
}

}  // namespace gammad

#endif  // GAMMAD_SERVER_FOOTPRINT_H_
