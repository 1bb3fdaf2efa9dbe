#ifndef GAMMAD_INCLUDE_GAMMAD_POSITION_H_
#define GAMMAD_INCLUDE_GAMMAD_POSITION_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gammad/types.h"

namespace gammad {

// Where a generator stands: `offset` is the index of its next sample.
struct Position {
  // Reads what ToString wrote, with any white space between and around its
  // words.
  static absl::StatusOr<Position> Parse(absl::string_view text);

  // One line of ASCII, under 128 bytes, the same in every language and on every
  // machine:
  //   gammad-position/1 algorithm=1 seed=42 stream=7 offset=1000 end
  std::string ToString() const;

  bool operator==(const Position&) const = default;

  uint64_t seed = 0;
  uint64_t stream = 0;
  uint64_t offset = 0;
  uint32_t algorithm = kAlgorithmVersion;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_POSITION_H_
