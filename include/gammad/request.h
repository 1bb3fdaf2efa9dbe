// What a caller asks for.
#ifndef GAMMAD_INCLUDE_GAMMAD_REQUEST_H_
#define GAMMAD_INCLUDE_GAMMAD_REQUEST_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gammad/array.h"

namespace gammad {

// One value for each sample of a request. It fills `out` with those from
// element `first` on, where element 0 is the request's first. It is asked for a
// piece at a time, in order, and again from an earlier element after a lost
// daemon.
using Column =
    std::function<absl::Status(uint64_t first, std::span<double> out)>;

// A column of values in memory, which must outlive the reading.
Column ColumnOf(std::span<const double> values);

// What is given for one parameter: a number, or a number for each sample.
struct Argument {
  Argument(std::string name, double value)
      : name(std::move(name)), value(value) {}
  Argument(std::string name, Array array)
      : name(std::move(name)), array(std::move(array)) {}
  // For values that need not fit in memory. Only a Sampler takes these.
  Argument(std::string name, Column values)
      : name(std::move(name)), values(std::move(values)) {}

  bool is_scalar() const { return !array && !values; }

  std::string name;
  double value = 1;
  std::optional<Array> array;
  Column values;
};

namespace model {
struct Program;
}

// A distribution and its parameters. They are checked when it is used.
struct Distribution {
  std::string name;
  std::vector<Argument> arguments = {};

  // For samples that are rows: counts and offsets are of rows. The
  // width may be 0 if it is the last dimension of an Array.
  uint32_t width = 0;
  // The only component to deliver, from 0. A summary needs it.
  std::optional<uint32_t> component = std::nullopt;

  // A Model sets these two, in the place of the name and the arguments.
  std::shared_ptr<const model::Program> model = nullptr;
  std::string result = {};
};

// Which samples of a distribution, and in what form: those with the indices
// [offset, offset + count) of one sequence.
struct Samples {
  uint64_t count = 0;
  // Drawn if empty. Requests that share a seed, a stream and an index share its
  // random bits, so their samples are not independent.
  std::optional<uint64_t> seed = std::nullopt;
  uint64_t stream = 0;
  uint64_t offset = 0;
  // Empty means int64 for counts, and otherwise f64.
  std::optional<Dtype> dtype = std::nullopt;
  bool log = false;
  uint32_t algorithm = kAlgorithmVersion;
  // "auto", backends or device ids. Empty means the daemon's own list.
  std::vector<std::string> devices = {};
  // What any Arrays broadcast to. Their product is the count. Empty means one
  // dimension.
  std::vector<int64_t> dimensions = {};
};

// Gamma and its Samples in one.
struct Request {
  double shape = 1;
  // At most one of the two. Neither means scale 1.
  std::optional<double> scale = std::nullopt;
  std::optional<double> rate = std::nullopt;
  uint64_t count = 0;
  std::optional<uint64_t> seed = std::nullopt;
  uint64_t stream = 0;
  uint64_t offset = 0;
  Dtype dtype = Dtype::kF64;
  bool log = false;
  uint32_t algorithm = kAlgorithmVersion;
  std::vector<std::string> devices = {};
};

// Each column that is set takes the place of the request's scalar. Element i
// equals sample i of a scalar request with its parameters.
struct Parameters {
  Column shapes = nullptr;
  Column scales = nullptr;
  Column rates = nullptr;

  bool empty() const { return !shapes && !scales && !rates; }
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_REQUEST_H_
