#include "client/daemons/ledger.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/daemons/daemons.h"
#include "client/daemons/retry.h"
#include "common/suspect_period.h"

namespace gammad {
namespace {

constexpr int64_t kAnyTime = std::numeric_limits<int64_t>::max();
constexpr absl::string_view kFaulty = "has since given wrong bits";
constexpr absl::string_view kWrong =
    "gave wrong bits before its daemon went away";
constexpr absl::string_view kUnchecked =
    "cannot be checked, since its daemon went away";

}  // namespace

void Ledger::Add(const std::shared_ptr<const Channel>& channel,
                 const std::string& device, int64_t time,
                 std::shared_ptr<const Witness> witness) {
  // The CPU is what the others are checked against.
  if (time == 0 || device == "cpu:0") return;
  const std::string daemon = channel->address().ToString();
  const absl::MutexLock lock(&mutex_);
  used_ = true;
  Account& account =
      accounts_.try_emplace(daemon, Account{channel}).first->second;
  // First, so that no earlier daemon's witness is overwritten.
  Poll(account, true);
  Service& service =
      account.services.try_emplace(device, Service{time}).first->second;
  const bool readable = witness != nullptr;
  service = {std::min(service.first, time), std::max(service.last, time),
             std::move(witness), readable};
  // As from the slots of a ring, which outlast their daemon.
  if (account.broken || time < account.started) DoubtBefore(account, kAnyTime);
  for (const v1::Fault& fault : account.faults) {
    if (fault.device() == device && fault.suspect_from_micros() <= time &&
        time <= fault.found_micros() &&
        !std::exchange(account.known[{device, fault.found_micros()}], true)) {
      Lose(daemon, device, kFaulty, fault.suspect_from_micros(),
           fault.found_micros());
    }
  }
}

void Ledger::Hear(const Address& daemon, const Faults& faults) {
  if (faults.empty()) return;
  const absl::MutexLock lock(&mutex_);
  const auto account = accounts_.find(daemon.ToString());
  if (account != accounts_.end()) Judge(account->second, faults);
}

void Ledger::Doubt(const Address& daemon) {
  const absl::MutexLock lock(&mutex_);
  const auto account = accounts_.find(daemon.ToString());
  if (account == accounts_.end()) return;
  Poll(account->second, false);
  DoubtBefore(account->second, kAnyTime);
}

void Ledger::Poll(Account& account, bool eager) {
  absl::Duration wait;
  if (account.watch == nullptr) {
    if (!eager && account.tried.Elapsed() < absl::Seconds(1)) return;
    account.watch = std::make_unique<FaultWatch>(*account.channel);
    account.tried = {};
    // A daemon that is back may have news from before.
    if (account.broken) wait = absl::Milliseconds(100);
  }
  while (true) {
    const auto next = account.watch->Next(std::exchange(wait, {}));
    if (!next.ok()) {
      account.watch.reset();
      if (!account.broken) account.broken.emplace();
      return DoubtBefore(account, kAnyTime);
    }
    if (*next == nullptr) return;
    account.broken.reset();
    account.started = (*next)->started_micros();
    account.remembers = (*next)->outlast_restarts();
    Judge(account, (*next)->faults());
    DoubtBefore(account, account.started);
  }
}

void Ledger::PollAll(bool eager) {
  // At each look gRPC reads one ready socket, which may be another daemon's.
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds; ++round) {
    for (auto& [daemon, account] : accounts_) {
      const bool watched = account.watch != nullptr;
      Poll(account, eager && round == 0);
      // The next daemon may be there already.
      if (watched && account.watch == nullptr) Poll(account, true);
    }
  }
  // A pool's daemons come and go.
  std::erase_if(accounts_, [](const auto& entry) {
    const std::optional<Stopwatch>& broken = entry.second.broken;
    return broken && broken->Elapsed() > absl::Hours(1) &&
           entry.second.channel.use_count() == 1;
  });
}

void Ledger::Judge(Account& account, const Faults& faults) {
  const std::string daemon = account.channel->address().ToString();
  account.faults = faults;
  for (const v1::Fault& fault : faults) {
    const auto [known, is_new] =
        account.known.try_emplace({fault.device(), fault.found_micros()});
    const auto service = account.services.find(fault.device());
    if (!is_new || service == account.services.end() ||
        service->second.last < fault.suspect_from_micros() ||
        service->second.first > fault.found_micros())
      continue;
    known->second = true;
    Lose(daemon, fault.device(), kFaulty, fault.suspect_from_micros(),
         fault.found_micros());
  }
}

void Ledger::DoubtBefore(Account& account, int64_t time) {
  const std::string daemon = account.channel->address().ToString();
  for (auto next = account.services.begin(); next != account.services.end();) {
    auto& [device, service] = *next++;
    if (service.last >= time) continue;
    const Service doubted = service;
    service.witness = nullptr;
    if (!doubted.readable) {
      // Only the next daemon's record can speak for it.
      if (doubted.last < account.started && !account.remembers)
        Lose(daemon, device, kUnchecked, doubted.first, doubted.last);
    } else if (doubted.witness == nullptr) {
      continue;
    } else if (doubted.witness->matches_elsewhere) {
      questions_.push_back({daemon, device, doubted});
    } else if (!doubted.witness->matches_here()) {
      Lose(daemon, device, kWrong, doubted.first, doubted.last);
    }
  }
}

void Ledger::Lose(const std::string& daemon, const std::string& device,
                  absl::string_view why, int64_t from, int64_t to) {
  news_.push_back(absl::StrCat(
      daemon, "/", device, " served this client and ", why, "; ",
      SuspectPeriod(absl::FromUnixMicros(from), absl::FromUnixMicros(to))));
  next_look_ = 0;
  const auto account = accounts_.find(daemon);
  if (account == accounts_.end()) return;
  account->second.losses[device] = {absl::DataLossError(news_.back())};
  // By its place, since `device` may be that entry's own key.
  auto& services = account->second.services;
  if (const auto service = services.find(device); service != services.end())
    services.erase(service);
}

absl::Status Ledger::TakeNews() {
  next_look_ = absl::ToInt64Microseconds(age_.Elapsed()) + 1000;
  if (news_.empty()) return absl::OkStatus();
  return absl::DataLossError(absl::StrJoin(std::exchange(news_, {}), ". "));
}

absl::Status Ledger::Glance() {
  if (!used_ || absl::ToInt64Microseconds(age_.Elapsed()) < next_look_ ||
      !CheckNotForked().ok())
    return absl::OkStatus();
  const absl::MutexLock lock(&mutex_);
  PollAll(false);
  return TakeNews();
}

absl::Status Ledger::Look() {
  if (!used_ || !CheckNotForked().ok()) return absl::OkStatus();
  const absl::MutexLock lock(&mutex_);
  PollAll(true);
  return TakeNews();
}

absl::Status Ledger::Settle(const std::shared_ptr<const Daemons>& daemons,
                            const std::shared_ptr<Cancellation>& cancellation) {
  if (!used_ || !CheckNotForked().ok()) return absl::OkStatus();
  const absl::MutexLock lock(&mutex_);
  PollAll(true);
  // A question stays until it is answered, so that no other call passes it by.
  while (news_.empty() && !questions_.empty()) {
    const auto witness = questions_.front().service.witness;
    mutex_.Unlock();
    const absl::StatusOr<bool> same =
        witness->matches_elsewhere(daemons, cancellation);
    mutex_.Lock();
    if (Retry::MayPass(same.status())) return same.status();
    const auto answered = [&witness](const Question& question) {
      return question.service.witness == witness;
    };
    for (const Question& question : questions_) {
      if (!answered(question) || same.value_or(false)) continue;
      Lose(question.daemon, question.device, same.ok() ? kWrong : kUnchecked,
           question.service.first, question.service.last);
    }
    std::erase_if(questions_, answered);
  }
  return TakeNews();
}

absl::Status Ledger::LossWithin(const Stopwatch& age, const std::string& daemon,
                                const std::string& device) const {
  const absl::MutexLock lock(&mutex_);
  const auto account = accounts_.find(daemon);
  if (account == accounts_.end()) return absl::OkStatus();
  const auto loss = account->second.losses.find(device);
  if (loss == account->second.losses.end()) return absl::OkStatus();
  const absl::Duration since = loss->second.age.Elapsed();
  return since < age.Elapsed() ? loss->second.status : absl::OkStatus();
}

}  // namespace gammad
