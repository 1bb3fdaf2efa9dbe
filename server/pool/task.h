#ifndef GAMMAD_SERVER_POOL_TASK_H_
#define GAMMAD_SERVER_POOL_TASK_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "engine/device.h"
#include "engine/models/slices.h"

namespace gammad {

// This outranks an error that the client would retry.
inline absl::Status Tainted(absl::string_view device, absl::string_view cause) {
  return absl::DataLossError(
      absl::StrCat(device, " served this call and is faulty: ", cause));
}

inline absl::Status OutOfMemory() {
  return absl::ResourceExhaustedError("the daemon is out of memory");
}

// The work of one call. The scheduler cuts its range into slices, and runs them
// on any of its devices, several at a time and in any order.
class Task {
 public:
  virtual ~Task() = default;

  // How many samples from the start of `next` a queue should take now, or 0 if
  // the task must wait; it then calls Scheduler::Wake when that changes. Runs
  // under the scheduler's lock.
  virtual uint64_t Cut(Range next, const QueueLimits& limits) = 0;

  // An error is the device's: it is quarantined, and the slice is cut again.
  virtual absl::Status Run(Range /*slice*/, Device&, Queue&) {
    return absl::OkStatus();
  }

  // If this is not null, it takes Run's place. Other tasks have the queue
  // between its turns.
  virtual Turns Begin(Range /*slice*/, Device&, Queue&) { return nullptr; }

  // How many slices may have begun, and not ended.
  virtual uint64_t MostAtOnce() const { return kIndexLimit; }

  // Called once, when no slice is running or will run: OK if all have.
  virtual void End(absl::Status status) = 0;

  // Whether its range counts as samples in the metrics.
  virtual bool MakesSamples() const { return true; }

  // Whether it can run only a little ahead of its slowest slice.
  virtual bool DeliversAsItGoes() const { return false; }

  // Whether its results have left the daemon, once all slices have run. Until
  // then a device that turns out faulty still fails it. Runs under the
  // scheduler's lock.
  virtual bool Settled() const { return true; }
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_TASK_H_
