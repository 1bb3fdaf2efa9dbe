// Work on several threads. They start for each call and share no lock, so a
// forked child can use them whatever its parent was doing.
#ifndef GAMMAD_ENGINE_IN_PROCESS_THREADS_H_
#define GAMMAD_ENGINE_IN_PROCESS_THREADS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace gammad {

// Those that the calling thread may run on.
int AllowedCpus();

// How many threads are worth starting for so many samples. `asked` is a
// DeviceQueue's number.
absl::StatusOr<int> ThreadsFor(uint64_t samples, int asked);

// Calls work(piece, worker) for each piece, roughly in order. Worker 0 is the
// calling thread. Returns false, and starts no more pieces, once a call has.
// What any call throws, such as std::bad_alloc, is thrown on the calling
// thread.
bool ForEachPiece(uint64_t pieces, int threads,
                  absl::FunctionRef<bool(uint64_t, int)> work);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_THREADS_H_
