#ifndef GAMMAD_CLIENT_PARAMETERS_H_
#define GAMMAD_CLIENT_PARAMETERS_H_

#include <cstdint>
#include <functional>
#include <span>

#include "absl/status/status.h"

namespace gammad {

// One value for each sample of a request. It fills `out` with those from
// element `first` on, where element 0 is the request's first. It is asked for a
// piece at a time, in order, and again from an earlier element after a lost
// daemon.
using Column =
    std::function<absl::Status(uint64_t first, std::span<double> out)>;

// A column of values in memory, which must outlive the reading.
Column ColumnOf(std::span<const double> values);

// Each column that is set takes the place of the request's scalar. Element i
// equals sample i of a scalar request with its parameters.
struct Parameters {
  Column shapes = nullptr;
  Column scales = nullptr;
  Column rates = nullptr;

  bool empty() const { return !shapes && !scales && !rates; }
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_PARAMETERS_H_
