#ifndef GAMMAD_SERVER_RPC_REQUEST_TABLE_H_
#define GAMMAD_SERVER_RPC_REQUEST_TABLE_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/stopwatch.h"
#include "proto/headers.h"
#include "server/pool/meter.h"

namespace gammad {

// As 16 hex digits.
std::string RequestIdText(uint64_t id);
absl::StatusOr<uint64_t> ParseRequestId(absl::string_view text);

// The requests that are running, each of which is one or more calls. An id is a
// digest of the tenant and the client's key. So it is the same on every daemon
// that serves the request, and no tenant can join another's. Thread-safe.
class RequestTable {
 public:
  // How long a request waits for its next call.
  static constexpr absl::Duration kLinger = absl::Seconds(2);
  static constexpr size_t kMostLingering = 4096;
  // The further calls of this many cancelled requests are refused.
  static constexpr size_t kMostCancelled = 4096;

  using Stopper = std::function<void(const absl::Status&)>;

  // One call's part in a request.
  class Part : public Meter {
   public:
    uint64_t id() const { return id_; }

   private:
    friend class RequestTable;
    uint64_t id_ = 0;
    // Under the table's lock.
    Range range_ = {};
    Stopper stop_;
  };

  struct Row {
    uint64_t id = 0;
    std::string tenant;
    std::string job;
    std::string work;
    Range whole = {};
    uint64_t done = 0;
    double device_seconds = 0;
    Stopwatch age = {};
  };

  RequestTable();

  // ABORTED if the request has been cancelled.
  absl::StatusOr<std::shared_ptr<Part>> Join(const std::string& tenant,
                                             const RequestTag& tag,
                                             const std::string& job);
  // Each of these does nothing once the part has left.
  void Describe(Part& part, const std::string& work, Range range);
  // `stop` is called with no lock held: now, if the request has been cancelled.
  void StopWith(Part& part, Stopper stop);
  // With `again`, the client may go over all the samples once more.
  void Leave(Part& part, bool ended_well, bool again);

  std::vector<Row> List();

  // Gives the request's tenant, or nothing if there is no such request of a
  // tenant that `may` accepts.
  std::optional<std::string> Cancel(
      uint64_t id, const std::function<bool(const std::string&)>& may);

 private:
  struct Request {
    // With its running calls.
    Row Now() const;

    Row row;  // Its done and device_seconds are of the calls that have left.
    bool tagged = false;
    bool cancelled = false;
    std::vector<std::shared_ptr<Part>> parts;
    Stopwatch idle;  // Since its last part left.
  };

  Request* RequestOf(const Part& part) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ForgetIdle() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  std::map<uint64_t, Request> requests_ ABSL_GUARDED_BY(mutex_);
  std::deque<uint64_t> lingering_ ABSL_GUARDED_BY(mutex_);   // Oldest first.
  std::vector<uint64_t> cancelled_ ABSL_GUARDED_BY(mutex_);  // Likewise.
  std::atomic<uint64_t> untagged_ = DrawSeed();
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_REQUEST_TABLE_H_
