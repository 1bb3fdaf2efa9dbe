#ifndef GAMMAD_CLIENT_REQUEST_H_
#define GAMMAD_CLIENT_REQUEST_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/spec.h"

namespace gammad {

// The samples with indices [offset, offset + count) of one sequence. Requests
// that share a seed, a stream and an index share its random bits.
struct Request {
  double shape = 1;
  // At most one of the two. Neither means scale 1.
  std::optional<double> scale = std::nullopt;
  std::optional<double> rate = std::nullopt;
  uint64_t count = 0;
  // Drawn by the client if empty. Every result reports it.
  std::optional<uint64_t> seed = std::nullopt;
  uint64_t stream = 0;
  uint64_t offset = 0;
  Dtype dtype = Dtype::kF64;
  bool log = false;
  uint32_t algorithm = kAlgorithmVersion;
  // "auto", backends or device ids. Empty means the daemon's own list.
  std::vector<std::string> devices = {};
};

// Checks the request as the daemon would, and fixes its seed.
absl::StatusOr<Spec> Resolve(const Request& request);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_REQUEST_H_
