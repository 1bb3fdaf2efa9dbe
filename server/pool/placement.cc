#include "server/pool/placement.h"

#include <hwloc.h>

#include <memory>

namespace gammad {

Placement::Placement() {
  if (hwloc_topology_init(&topology_) != 0) return;
  hwloc_topology_set_type_filter(topology_, HWLOC_OBJ_PCI_DEVICE,
                                 HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_load(topology_) != 0) {
    hwloc_topology_destroy(topology_);
    topology_ = nullptr;
  }
}

Placement::~Placement() {
  if (topology_ != nullptr) hwloc_topology_destroy(topology_);
}

void Placement::MoveNear(const std::string& pci_address) const {
  if (topology_ == nullptr) return;
  hwloc_obj_t device =
      hwloc_get_pcidev_by_busidstring(topology_, pci_address.c_str());
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> mask(
      hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (device == nullptr ||
      hwloc_get_cpubind(topology_, mask.get(), HWLOC_CPUBIND_THREAD) != 0)
    return;
  hwloc_bitmap_and(mask.get(), mask.get(),
                   hwloc_get_non_io_ancestor_obj(topology_, device)->cpuset);
  if (hwloc_bitmap_iszero(mask.get()) == 0)
    hwloc_set_cpubind(topology_, mask.get(), HWLOC_CPUBIND_THREAD);
}

}  // namespace gammad
