#ifndef GAMMAD_CLIENT_DAEMONS_SPREAD_H_
#define GAMMAD_CLIENT_DAEMONS_SPREAD_H_

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "client/daemons/daemons.h"
#include "client/daemons/retry.h"
#include "client/daemons/serving_gpus.h"

namespace gammad {

// Runs the pieces of one request on several daemons, one on each at a time, and
// returns their results in order. A piece whose daemon fails runs on another,
// and so does one that is late: the first result wins. Internal to the library.
// For one thread at a time.
//
// A Result has a set `devices`, to whose ids this adds their daemon's address.
template <typename Result>
class Spread {
 public:
  // Runs on a thread of its own, and perhaps several times at once.
  using Fetcher = std::function<absl::StatusOr<Result>(const Connection&)>;
  // Gives the next piece, or null after the last.
  using Cut = std::function<absl::StatusOr<Fetcher>()>;

  // At most `ahead` pieces for each daemon are running or waiting for their
  // turn. `gpus` is the whole request's, and must outlive this.
  Spread(std::shared_ptr<const Daemons> daemons,
         std::shared_ptr<Cancellation> cancellation, ServingGpus& gpus,
         size_t ahead, Cut cut, bool for_summary = false)
      : daemons_(std::move(daemons)),
        gpus_(gpus),
        retry_(daemons_->options(), std::move(cancellation)),
        ahead_(ahead),
        for_summary_(for_summary),
        cut_(std::move(cut)) {}

  ~Spread() {
    for (auto& [address, daemon] : states_) {
      if (daemon.run) daemon.run->cancellation->Cancel();
    }
  }

  // Nothing after the last. A daemon's own error ends it only when every daemon
  // has failed since the last result came.
  absl::StatusOr<std::optional<Result>> Next() {
    while (true) {
      GAMMAD_RETURN_IF_ERROR(retry_.CheckCancelled());
      GAMMAD_RETURN_IF_ERROR(Collect());
      GAMMAD_ASSIGN_OR_RETURN(const std::vector<Connection> connections,
                              daemons_->Connections(nullptr, for_summary_));
      GAMMAD_RETURN_IF_ERROR(Launch(connections));
      if (pieces_.empty() && cut_ == nullptr) return std::nullopt;
      if (!pieces_.empty() && pieces_.front()->done) {
        GAMMAD_RETURN_IF_ERROR(pieces_.front()->refusal);
        std::optional<Result> result = std::move(pieces_.front()->result);
        pieces_.pop_front();
        return result;
      }
      const absl::Status failure = CommonFailure(connections);
      if (!Running()) {
        GAMMAD_RETURN_IF_ERROR(failure);
        EndRests();
        continue;
      }
      // Daemons that fail slowly and in turns would never all be at rest.
      if (Retry::MayPass(failure) && last_result_.Elapsed() > absl::Seconds(10))
        return failure;
      const absl::MutexLock lock(&mutex_);
      mutex_.AwaitWithTimeout(absl::Condition(&news_), absl::Milliseconds(20));
    }
  }

 private:
  struct Piece {
    Fetcher work;
    std::optional<Result> result = std::nullopt;
    // It waits its turn, so that it names the first bad scenario or element.
    absl::Status refusal = {};
    bool done = false;
    int runs = 0;
    Stopwatch latest_run = {};
  };

  struct Run {
    std::shared_ptr<Piece> piece;
    Address daemon;
    std::shared_ptr<Cancellation> cancellation =
        std::make_shared<Cancellation>();
    Stopwatch age = {};
    std::optional<absl::StatusOr<Result>> outcome =
        std::nullopt;          // Under the lock.
    absl::Duration time = {};  // Likewise.
    std::jthread thread = {};
  };

  struct Daemon {
    std::unique_ptr<Run> run;
    absl::Duration rests_until;  // On the clock of age_.
    absl::Status failure;        // Its latest, if no result has come since.
  };

  absl::Status Collect() {
    for (auto& [address, daemon] : states_) {
      {
        const absl::MutexLock lock(&mutex_);
        if (&daemon == &states_.begin()->second) news_ = false;
        if (daemon.run == nullptr || !daemon.run->outcome) continue;
      }
      const std::unique_ptr<Run> run = std::move(daemon.run);
      --run->piece->runs;
      absl::StatusOr<Result>& outcome = *run->outcome;
      if (outcome.ok() && !run->piece->done) {
        Accept(address, *run);
      } else if (absl::IsAborted(outcome.status())) {
        return outcome.status();  // Someone has cancelled the whole request.
      } else if (run->piece->done && !absl::IsDataLoss(outcome.status())) {
        // It was outrun, and would hold the next piece up too.
        daemon.rests_until = age_.Elapsed() + 4 * run->time;
      } else if (absl::IsDataLoss(outcome.status())) {
        return absl::DataLossError(
            absl::StrCat(address, ": ", outcome.status().message()));
      } else if (absl::IsInvalidArgument(outcome.status())) {
        run->piece->refusal = absl::InvalidArgumentError(
            absl::StrCat(address, ": ", outcome.status().message()));
        run->piece->done = true;
        cut_ = nullptr;
      } else {
        if (absl::IsUnavailable(outcome.status()))
          daemons_->ledger().Doubt(run->daemon);
        daemon.failure = outcome.status();
        daemon.rests_until = age_.Elapsed() + absl::Milliseconds(500);
      }
    }
    return absl::OkStatus();
  }

  void Accept(const std::string& address, Run& run) {
    Piece& piece = *run.piece;
    piece.done = true;
    piece.result = *std::move(*run.outcome);
    gpus_.Add(run.daemon, piece.result->devices);
    for (const std::string& id : std::exchange(piece.result->devices, {}))
      piece.result->devices.insert(absl::StrCat(address, "/", id));
    usual_time_ = run.time;
    last_result_ = {};
    for (auto& [other_address, other] : states_) {
      other.failure = absl::OkStatus();
      if (other.run && other.run->piece == run.piece)
        other.run->cancellation->Cancel();
    }
  }

  // One that nobody is running, else a new one, else one that is late.
  absl::StatusOr<std::shared_ptr<Piece>> Choose(size_t most_pieces) {
    for (const auto& piece : pieces_) {
      if (!piece->done && piece->runs == 0) return piece;
    }
    if (cut_ && pieces_.size() < most_pieces) {
      GAMMAD_ASSIGN_OR_RETURN(Fetcher work, cut_());
      if (work)
        return pieces_.emplace_back(
            std::make_shared<Piece>(Piece{std::move(work)}));
      cut_ = nullptr;
    }
    for (const auto& piece : pieces_) {
      if (!piece->done && piece->latest_run.Elapsed() >
                              2 * usual_time_ + absl::Milliseconds(100))
        return piece;
    }
    return nullptr;
  }

  absl::Status Launch(const std::vector<Connection>& connections) {
    for (const Connection& connection : connections) {
      Daemon& daemon = states_[connection.address().ToString()];
      if (daemon.run || age_.Elapsed() < daemon.rests_until) continue;
      GAMMAD_ASSIGN_OR_RETURN(const std::shared_ptr<Piece> piece,
                              Choose(ahead_ * connections.size()));
      if (piece == nullptr) break;
      ++piece->runs;
      piece->latest_run = {};
      daemon.run = std::make_unique<Run>(Run{piece, connection.address()});
      daemon.run->thread =
          std::jthread(&Spread::Perform, this, daemon.run.get(),
                       Connection{connection.channel, daemon.run->cancellation,
                                  connection.ledger});
    }
    return absl::OkStatus();
  }

  bool Running() const {
    return std::ranges::any_of(
        states_, [](const auto& state) { return state.second.run != nullptr; });
  }

  // OK while some daemon has not failed since the last result.
  absl::Status CommonFailure(const std::vector<Connection>& connections) {
    absl::Status common;
    for (const Connection& connection : connections) {
      const absl::Status& own =
          states_[connection.address().ToString()].failure;
      if (own.ok()) return own;
      // A daemon that may come back is worth more than one that refuses.
      if (!Retry::MayPass(common)) common = own;
    }
    return common;
  }

  // For those that deserve another try, now that nobody else can work.
  void EndRests() {
    for (auto& [address, daemon] : states_) {
      if (daemon.failure.ok()) daemon.rests_until = absl::ZeroDuration();
    }
  }

  void Perform(Run* run, const Connection& connection) {
    absl::StatusOr<Result> outcome = run->piece->work(connection);
    if (!Retry::IsSilence(outcome.status())) {
      // A piece counts only if its daemon vouches for the earlier ones.
      const absl::Status sound = gpus_.Check(connection);
      if (absl::IsDataLoss(sound) || (outcome.ok() && !sound.ok()))
        outcome = sound;
    }
    const absl::MutexLock lock(&mutex_);
    run->outcome = std::move(outcome);
    run->time = run->age.Elapsed();
    news_ = true;
  }

  const std::shared_ptr<const Daemons> daemons_;
  ServingGpus& gpus_;
  const Retry retry_;
  const size_t ahead_;
  const bool for_summary_;
  Cut cut_;
  const Stopwatch age_;
  absl::Duration usual_time_ = absl::Milliseconds(200);
  Stopwatch last_result_;
  std::deque<std::shared_ptr<Piece>> pieces_;
  absl::Mutex mutex_;
  bool news_ = false;  // Under the lock.
  std::map<std::string, Daemon>
      states_;  // By address. Last, so its threads end first.
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_SPREAD_H_
