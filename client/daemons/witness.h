#ifndef GAMMAD_CLIENT_DAEMONS_WITNESS_H_
#define GAMMAD_CLIENT_DAEMONS_WITNESS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/cancellation.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad {

class Daemons;

// A little of what a GPU gave last, kept so that it can be checked if the GPU's
// daemon goes away. Each function makes it again, and says whether it is the
// same. One of them is set. Internal to the library.
struct Witness {
  // In this process, within microseconds.
  std::function<bool()> matches_here = nullptr;
  std::function<absl::StatusOr<bool>(const std::shared_ptr<const Daemons>&,
                                     const std::shared_ptr<Cancellation>&)>
      matches_elsewhere = nullptr;
};

// The first few of some samples, with their elements of any arrays.
class FirstSamples {
 public:
  // `arrays` start at the first of the `count` samples from `offset` on.
  FirstSamples(Work work, uint64_t offset, uint64_t count,
               const cpu::Arrays& arrays = {});

  // How many of `count` samples it keeps.
  static uint64_t CountOf(const Work& work, uint64_t count);

  uint64_t offset() const { return work_.offset; }

  // `made` starts with what a GPU made of them.
  std::shared_ptr<const Witness> WitnessOf(std::span<const std::byte> made) &&;

 private:
  bool Match(std::span<const std::byte> made) const;

  Work work_;
  std::array<std::vector<double>, kMostOperands> elements_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_WITNESS_H_
