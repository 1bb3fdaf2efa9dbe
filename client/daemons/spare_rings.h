#ifndef GAMMAD_CLIENT_DAEMONS_SPARE_RINGS_H_
#define GAMMAD_CLIENT_DAEMONS_SPARE_RINGS_H_

#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "common/descriptor.h"
#include "common/stopwatch.h"
#include "grpcpp/alarm.h"

namespace gammad {

// A lease, and what this process has mapped of its ring.
struct MappedRing {
  MappedRing(Descriptor socket, std::string lease)
      : socket(std::move(socket)), lease(std::move(lease)) {}
  // Tells the daemon that the memory is free.
  ~MappedRing();

  const Descriptor socket;
  const std::string lease;
  std::shared_ptr<std::byte> samples;
  size_t sample_bytes = 0;
  std::shared_ptr<std::byte> arrays;
  size_t array_bytes = 0;
};

// The rings of one daemon whose calls have ended well, for the next calls. They
// count against the daemon's budget and hold up its drain, so each is kept only
// for a second. Internal to the library. Thread-safe.
class SpareRings : public std::enable_shared_from_this<SpareRings> {
 public:
  void Keep(std::unique_ptr<MappedRing> ring);

  // The latest that has room for parameters, or that has none. May be null.
  std::unique_ptr<MappedRing> Take(bool with_arrays);

 private:
  struct Spare {
    std::unique_ptr<MappedRing> ring;
    Stopwatch idle = {};
  };

  void SetAlarm() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropIdle();

  absl::Mutex mutex_;
  std::list<Spare> spares_ ABSL_GUARDED_BY(mutex_);  // The latest first.
  std::optional<grpc::Alarm> alarm_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_SPARE_RINGS_H_
