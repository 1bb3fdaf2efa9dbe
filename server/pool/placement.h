#ifndef GAMMAD_SERVER_POOL_PLACEMENT_H_
#define GAMMAD_SERVER_POOL_PLACEMENT_H_

#include <string>

struct hwloc_topology;

namespace gammad {

// Knows which CPUs are near which device. Thread-safe.
class Placement {
 public:
  Placement();
  ~Placement();

  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;

  // Narrows the calling thread's CPU mask to the device's NUMA node. Threads
  // that it starts inherit the mask, and the memory that they pin comes from
  // that node. Does nothing if the node is unknown or outside the mask.
  void MoveNear(const std::string& pci_address) const;

 private:
  hwloc_topology* topology_ = nullptr;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_PLACEMENT_H_
