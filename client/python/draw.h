// The one path of every draw and every function, whatever its arguments.
#ifndef GAMMAD_CLIENT_PYTHON_DRAW_H_
#define GAMMAD_CLIENT_PYTHON_DRAW_H_

#include "client/python/link.h"
#include "gammad/rng.h"

namespace gammad::python {

// Whose call it is. A client has no generator, and a function has neither.
struct Caller {
  Rng* rng = nullptr;
  Link* link = nullptr;
  const Position* sequence = nullptr;  // A Sequence has only this.
};

// Returns fill(), which uses these options. Other threads run during a long
// one, and Ctrl-C ends it.
template <typename Fill>
absl::Status FillUntilSignal(const Work& work, FillOptions& options,
                             Fill fill) {
  // To win the lock back from a busy thread takes longer than a small fill.
  if (options.queue.kind == DeviceQueue::Kind::kCpu && !work.model &&
      (work.count <= 128 / work.elements() ||
       work.count <= SamplesWorth(8192, EffortOf(work))))
    return fill();
  return UntilSignal([&](Progress progress) {
    options.progress = std::move(progress);
    return fill();
  });
}

// Gives the result, which is `out` if there is one.
nb::object Draw(const Caller& caller, const Arguments& arguments);

// Its last step where the arrays are Views. `views` has one or None for out,
// device_seed and device_offset.
void FillView(const Caller& caller, const Arguments& arguments,
              CallRequest& request, const QueueTuple& queue,
              const std::array<nb::handle, 3>& views);

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_DRAW_H_
