// Reads what the driver has to know from a SPIR-V module.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_SPIRV_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_SPIRV_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tests/drivers/common/commands.h"

namespace gammad::drivers::level_zero {

// The most that Intel's driver advertises.
inline constexpr uint32_t kMaxSpirvMinorVersion = 3;

using Dimensions = std::array<uint32_t, 3>;

struct Signature {
  std::vector<Parameter> parameters;
  std::optional<Dimensions> required_group_size;
};

struct Interface {
  bool needs_f64 = false;
  bool needs_bf16 = false;
  std::map<std::string, Signature> kernels;
};

// Checks the header and the framing only, and leaves the rest to the
// translator.
absl::StatusOr<Interface> ReadInterface(absl::string_view spirv);

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_SPIRV_H_
