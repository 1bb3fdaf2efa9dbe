#include "engine/models/layout.h"

#include <algorithm>
#include <bit>

namespace gammad {

ColumnLayout ColumnLayout::For(const Work& work, uint64_t slice,
                               uint32_t most_lanes, uint64_t most_bytes,
                               bool on_gpu) {
  const model::Program& program = *work.model;
  ColumnLayout layout = {on_gpu};
  for (size_t k = 0; on_gpu && k < program.tables.size(); ++k) {
    layout.tables.push_back(layout.columns);
    layout.columns += Padded(program.tables[k]->size());
  }
  layout.lanes = Padded(std::min<uint64_t>(slice, most_lanes));
  for (;; layout.lanes = std::bit_ceil(layout.lanes) / 2) {
    const uint64_t lanes = layout.lanes;
    // The padding also keeps columns out of each other's sets of the cache.
    layout.stride = program.packs
                        ? 2 * lanes + kLaneMultiple * std::bit_width(lanes)
                        : lanes + kLaneMultiple;
    layout.own =
        layout.columns + (program.registers + kSpareColumns) * layout.stride;
    // A scenario that fails may touch one element past an empty array.
    layout.results = layout.own + (program.own_values + 1) * lanes;
    layout.end = layout.results + slice * work.values() + kLaneMultiple;
    if (lanes == kLaneMultiple ||
        (layout.end - layout.columns) * sizeof(double) <= most_bytes)
      return layout;
  }
}

}  // namespace gammad
