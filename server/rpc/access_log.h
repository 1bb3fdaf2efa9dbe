// The log's lines about callers. No --log-level hides them. Thread-safe.

#ifndef GAMMAD_SERVER_RPC_ACCESS_LOG_H_
#define GAMMAD_SERVER_RPC_ACCESS_LOG_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace gammad {

// A call that has ended. It has no error's message, since that may quote the
// caller's parameters or data.
struct CallRecord {
  const char* method;
  absl::StatusCode code;
  absl::string_view tenant;
  absl::string_view peer;
  absl::string_view job;
  std::string request;  // Its id. Empty if it was not admitted, or is exempt.
  absl::string_view work;
  uint64_t samples;
  double seconds;
  double device_seconds;
  std::optional<double> wait_seconds;  // For its first slice, if it had one.
};

void LogCall(const CallRecord& call);

// Of credentials. Past ten in a minute they are only counted, and the next line
// says how many those were.
void LogRefusal(absl::string_view who_and_why);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_ACCESS_LOG_H_
