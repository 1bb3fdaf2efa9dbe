#ifndef GAMMAD_CLIENT_DAEMONS_LEDGER_H_
#define GAMMAD_CLIENT_DAEMONS_LEDGER_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "client/daemons/channel.h"
#include "client/daemons/fault_watch.h"
#include "client/daemons/witness.h"
#include "common/stopwatch.h"

namespace gammad {

// Which GPUs have served one client and when, and which of their results have
// since turned out to be suspect. Such a loss is reported once. Internal to the
// library. Thread-safe.
class Ledger {
 public:
  using Faults = google::protobuf::RepeatedPtrField<v1::Fault>;

  // A device made a result at this time of the daemon's, which is 0 if no GPU
  // had a part. The witness is null if the host cannot read the result.
  void Add(const std::shared_ptr<const Channel>& channel,
           const std::string& device, int64_t time,
           std::shared_ptr<const Witness> witness);

  // What a daemon has said in another call.
  void Hear(const Address& daemon, const Faults& faults);

  // The daemon may be gone, so it cannot be relied on to check its GPUs.
  void Doubt(const Address& daemon);

  // DATA_LOSS if there is a new loss. It takes nanoseconds, since it looks for
  // news only once in a millisecond.
  absl::Status Glance();

  // The same, but it looks now, and may ask daemons to make a result again.
  absl::Status Settle(const std::shared_ptr<const Daemons>& daemons,
                      const std::shared_ptr<Cancellation>& cancellation);

  // Looks now, and asks no daemon.
  absl::Status Look();

  // A device's latest loss, reported or not, if it is younger than `age`.
  absl::Status LossWithin(const Stopwatch& age, const std::string& daemon,
                          const std::string& device) const;

 private:
  struct Service {
    int64_t first = 0;
    int64_t last = 0;
    // Of the last result. Null too once it has been doubted.
    std::shared_ptr<const Witness> witness = nullptr;
    bool readable = true;
  };

  struct Loss {
    absl::Status status;
    Stopwatch age = {};
  };

  struct Account {
    std::shared_ptr<const Channel> channel;
    std::unique_ptr<FaultWatch> watch = nullptr;
    std::optional<Stopwatch> broken = std::nullopt;  // Since it last answered.
    Stopwatch tried = {};
    int64_t started = 0;
    bool remembers = false;
    Faults faults = {};
    // Faults, by device and time found, and whether each has made a loss.
    std::map<std::pair<std::string, int64_t>, bool> known = {};
    std::map<std::string, Service> services = {};  // By device.
    std::map<std::string, Loss> losses = {};       // Likewise.
  };

  // A result that another daemon has yet to make again.
  struct Question {
    std::string daemon;
    std::string device;
    Service service;
  };

  void Poll(Account& account, bool eager) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void PollAll(bool eager) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Judge(Account& account, const Faults& faults)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DoubtBefore(Account& account, int64_t time)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Lose(const std::string& daemon, const std::string& device,
            absl::string_view why, int64_t from, int64_t to)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status TakeNews() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::atomic<bool> used_ = false;
  const Stopwatch age_;
  // In microseconds of age_. It is 0 while there is news.
  std::atomic<int64_t> next_look_ = 0;
  mutable absl::Mutex mutex_;
  std::map<std::string, Account> accounts_ ABSL_GUARDED_BY(mutex_);
  std::vector<Question> questions_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::string> news_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_LEDGER_H_
