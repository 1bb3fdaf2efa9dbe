#ifndef GAMMAD_SERVER_POOL_BROADCASTS_H_
#define GAMMAD_SERVER_POOL_BROADCASTS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/work/strided.h"
#include "server/pool/admission.h"

namespace gammad {

// The operands whose few values serve many samples. They are not checked yet.
struct Broadcasts {
  struct Array {
    std::vector<double> values;
    StridedWork elements;  // Its first array reads those, a value at a time.
    uint64_t origin;       // The index of the sample that has element 0.
  };

  // An operand's elements, from those of that sample on.
  void Expand(size_t operand, uint64_t sample, uint32_t elements_each,
              std::span<double> to) const {
    const Array& array = *arrays[operand];
    Gather(array.elements, 0, (sample - array.origin) * elements_each, to);
  }

  std::array<std::optional<Array>, kMostOperands> arrays;
  Reservation charge;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_BROADCASTS_H_
