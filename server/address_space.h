// How the daemon lives within `ulimit -v` and its cgroup's limit.
#ifndef GAMMAD_SERVER_ADDRESS_SPACE_H_
#define GAMMAD_SERVER_ADDRESS_SPACE_H_

#include <cstdint>

#include "absl/status/statusor.h"

namespace gammad {

// Call it before any thread starts. From then on, an exception that nothing
// catches, as for a lack of memory or of threads, ends the process with a
// message and status 3.
void PrepareForScarceMemory();

// The budget, or as much of it as those limits have room for once gRPC has
// started. gRPC aborts if it gets no memory, so calls must be refused earlier.
absl::StatusOr<uint64_t> BudgetThatFits(uint64_t budget);

}  // namespace gammad

#endif  // GAMMAD_SERVER_ADDRESS_SPACE_H_
