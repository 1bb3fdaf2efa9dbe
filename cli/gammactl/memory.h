// What gammactl does under a limit on its memory, such as `ulimit -v`. gRPC
// hangs if it cannot start a thread, and aborts if it cannot allocate, so their
// room is checked beforehand.
#ifndef GAMMAD_CLI_GAMMACTL_MEMORY_H_
#define GAMMAD_CLI_GAMMACTL_MEMORY_H_

#include "absl/status/status.h"

namespace gammad::cli {

// Under a limit, it makes threads reserve less, and turns an abort for lack of
// memory into a message and status 2. Call it before any thread starts.
void PrepareForLittleMemory();

// Fails unless the limit leaves room for a client.
absl::Status CheckRoomToConnect();

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_MEMORY_H_
