// The certificates and tokens of one job.
#ifndef GAMMAD_CLI_RUN_CREDENTIALS_H_
#define GAMMAD_CLI_RUN_CREDENTIALS_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"

namespace gammad::launcher {

// Both are PEM.
struct Identity {
  std::string certificate;
  std::string key;
};

absl::StatusOr<Identity> NewAuthority();

// A server's identity for a numeric address, which has no brackets.
absl::StatusOr<Identity> Certify(const Identity& authority,
                                 const std::string& address);

// That many random bytes, in hexadecimal.
absl::StatusOr<std::string> RandomHex(size_t bytes);

// In a time that does not tell where they differ.
bool SameSecret(const std::string& a, const std::string& b);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_CREDENTIALS_H_
