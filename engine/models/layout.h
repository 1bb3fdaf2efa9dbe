// Where a slice of scenarios lies in a device's memory.
#ifndef GAMMAD_ENGINE_MODELS_LAYOUT_H_
#define GAMMAD_ENGINE_MODELS_LAYOUT_H_

#include <cstdint>
#include <vector>

#include "model/program.h"

namespace gammad {

// The columns that follow those of the program's registers.
enum Spare : uint32_t {
  kWaitColumn,
  kScenarioColumn,
  kIndexColumn,
  kOriginColumn,  // Of packed lanes: where each came from.
  kAddressColumn,
  kValueColumn,
  kOperandColumn,  // The first of kMostOperands.
  kSpareColumns = kOperandColumn + kMostOperands,
};

// Everything but the lanes is a place, or a number of places.
struct ColumnLayout {
  // The widest that fits in so many bytes, or else the narrowest. A GPU also
  // holds the tables, beyond those bytes.
  static ColumnLayout For(const Work& work, uint64_t slice, uint32_t most_lanes,
                          uint64_t most_bytes, bool on_gpu);

  uint64_t bytes() const { return end * sizeof(double); }

  bool on_gpu = false;
  uint32_t lanes = 0;  // A multiple of kLaneMultiple.
  std::vector<uint32_t> tables = {};
  uint64_t columns = 0;
  // From one column to the next. Packed lanes lie behind those they came from.
  uint64_t stride = 0;
  // Element j of a scenario's own arrays is j * lanes behind element 0.
  uint64_t own = 0;
  uint64_t results = 0;
  uint64_t end = 0;
};

// The widest column on a CPU. A light model that packs its scenarios takes many
// turns for a few of them, and a wider column spreads the fixed cost of those.
inline uint32_t MostCpuLanes(const model::Program& program) {
  return program.packs && program.effort <= 32 ? 4 * kBlockSize : kBlockSize;
}

inline uint32_t Padded(uint64_t lanes) {
  return (lanes + kLaneMultiple - 1) / kLaneMultiple * kLaneMultiple;
}

}  // namespace gammad

#endif  // GAMMAD_ENGINE_MODELS_LAYOUT_H_
