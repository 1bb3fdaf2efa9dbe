// Reads the drivers' environment variables.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_ENVIRONMENT_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_ENVIRONMENT_H_

#include <cstdlib>
#include <optional>
#include <string>

namespace gammad::drivers {

inline std::optional<std::string> Variable(const char* name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the drivers never set a variable.
  const char* const value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_ENVIRONMENT_H_
