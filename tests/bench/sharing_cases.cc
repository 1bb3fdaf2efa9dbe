// Latency and fairness: what a shared daemon's clients see.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/daemons/control.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "gammad/gammad.hpp"
#include "tests/bench/bench.h"
#include "tests/bench/modelled_tiles.h"

namespace gammad::bench {
namespace {

// In microseconds, sorted.
using Times = std::vector<double>;

// Each kind of call in turn, so that all meet the same noise.
absl::StatusOr<std::vector<Times>> Time(const std::vector<Action>& calls,
                                        size_t rounds) {
  std::vector<Times> times(calls.size());
  for (size_t i = 0; i < rounds * calls.size(); ++i) {
    const Stopwatch call;
    GAMMAD_RETURN_IF_ERROR(calls[i % calls.size()]());
    times[i % calls.size()].push_back(
        absl::ToDoubleMicroseconds(call.Elapsed()));
  }
  for (Times& each : times) std::ranges::sort(each);
  return times;
}

double Percentile(const Times& times, size_t percent) {
  return times[times.size() * percent / 100];
}

std::vector<Action> SmallCalls(const Client& client) {
  const Request request = {.shape = 2.3335, .count = 100, .seed = 1};
  return {[=] { return Drain(client, request); },
          [=] { return client.Moments(request).status(); }};
}

absl::StatusOr<std::string> SmallCall(const Daemon& daemon,
                                      const Daemon& constant) {
  std::vector<Action> calls = SmallCalls(daemon.client());
  calls.emplace_back([&] { return constant.client().ListDevices().status(); });
  GAMMAD_ASSIGN_OR_RETURN(const auto times, Time(calls, 5000));
  const double empty = Percentile(times[2], 50);
  return absl::StrFormat(
      "100 samples take %.2f times an empty RPC's median of %.0f us, and their "
      "moments %.2f; target: at most 1.5",
      Percentile(times[0], 50) / empty, empty,
      Percentile(times[1], 50) / empty);
}

absl::StatusOr<std::string> BesideHugeSummary(const Daemon& daemon) {
  GAMMAD_ASSIGN_OR_RETURN(const Client other,
                          Client::Connect({.server = daemon.address()}));
  const std::jthread summary([&other](const std::stop_token& stop) {
    other
        .Moments({.shape = 2.3335, .count = 10'000'000'000'000},
                 [&](uint64_t) { return !stop.stop_requested(); })
        .IgnoreError();
  });
  absl::SleepFor(absl::Seconds(1));
  GAMMAD_ASSIGN_OR_RETURN(const auto times,
                          Time(SmallCalls(daemon.client()), 1000));
  GAMMAD_ASSIGN_OR_RETURN(const NodeReport node, daemon.client().ListDevices());
  return absl::StrFormat(
      "at load %.2f, the 99th percentile of 100 samples is %.2f ms, and of "
      "their moments %.2f; target: under 10",
      node.devices.front().load, Percentile(times[0], 99) / 1000,
      Percentile(times[1], 99) / 1000);
}

absl::StatusOr<std::string> SmallModel(const Daemon& daemon,
                                       const Daemon& constant) {
  const auto call = [&]() -> absl::Status {
    GAMMAD_ASSIGN_OR_RETURN(
        const Model model,
        Model::Create("return max(gamma(shape) * exp(normal()) - excess, 0)",
                      {{"shape", 2.5}, {"excess", 1.0}}));
    return Sampler(daemon.client(), model)
        .Moments({.count = 1000, .seed = 1})
        .status();
  };
  GAMMAD_ASSIGN_OR_RETURN(
      const auto times,
      Time({call, [&] { return constant.client().ListDevices().status(); }},
           5000));
  return absl::StrFormat(
      "a new model on 1,000 scenarios takes %.2f times an empty RPC's median "
      "of "
      "%.0f us; target: at most 3",
      Percentile(times[0], 50) / Percentile(times[1], 50),
      Percentile(times[1], 50));
}

// Its scenarios never end in practice, and each step is among the slowest.
absl::StatusOr<std::string> BesideHeavyModel(const Daemon& daemon) {
  GAMMAD_ASSIGN_OR_RETURN(const Client other,
                          Client::Connect({.server = daemon.address()}));
  GAMMAD_ASSIGN_OR_RETURN(
      const Model model,
      Model::Create("x = 0\nfor i in range(9e8):\n"
                    "  x += truncated_gamma(1e-3 + 20 * random(), 1, 2)\n"
                    "return x"));
  const auto done = std::make_shared<Cancellation>();
  const std::jthread summary([&] {
    Sampler(other.With(done), model).Moments({.count = 1 << 30}).IgnoreError();
  });
  absl::SleepFor(absl::Seconds(1));
  const auto timed = Time(SmallCalls(daemon.client()), 1000);
  const Stopwatch cancelling;
  done->Cancel();
  GAMMAD_ASSIGN_OR_RETURN(const auto times, timed);
  while (std::ranges::any_of(ListUsage({.server = daemon.address()}).rows,
                             &TenantReport::memory_bytes)) {
  }
  return absl::StrFormat(
      "the 99th percentile of 100 samples is %.2f ms, and of their moments "
      "%.2f; target: under 10. A cancel takes %.3f s; target: under 0.25",
      Percentile(times[0], 99) / 1000, Percentile(times[1], 99) / 1000,
      absl::ToDoubleSeconds(cancelling.Elapsed()));
}

absl::StatusOr<std::string> EqualClients(const Daemon& daemon) {
  std::array<uint64_t, 8> calls{};
  const Stopwatch running;
  {
    std::vector<std::jthread> threads;
    threads.reserve(calls.size());
    for (uint64_t& count : calls) {
      threads.emplace_back([&] {
        const absl::StatusOr<Client> client =
            Client::Connect({.server = daemon.address()});
        while (running.Elapsed() < absl::Seconds(3) && client.ok() &&
               client->Moments({.shape = 2.3335, .count = 1 << 23}).ok())
          ++count;
      });
    }
  }
  const auto [least, most] = std::ranges::minmax(calls);
  return absl::StrFormat(
      "of 8 clients, the luckiest made %d summaries and the unluckiest %d, a "
      "ratio of %.2f; target: at most 1.2",
      most, least, static_cast<double>(most) / static_cast<double>(least));
}

// The daemon takes the user that a connection was made as.
absl::StatusOr<Client> ConnectAs(uid_t user, const Daemon& daemon) {
  if (seteuid(user) != 0) return absl::ErrnoToStatus(errno, "seteuid");
  absl::StatusOr<Client> client = Client::Connect({.server = daemon.address()});
  if (seteuid(0) != 0) return absl::ErrnoToStatus(errno, "seteuid");
  return client;
}

// The daemon was started with --socket-group, for this process's group.
absl::StatusOr<std::string> TwoUsers(const Daemon& daemon) {
  if (geteuid() != 0) return "not measured: only root can act as two users";
  std::filesystem::permissions(daemon.folder(),
                               std::filesystem::perms::group_exec,
                               std::filesystem::perm_options::add);
  GAMMAD_ASSIGN_OR_RETURN(const Client many, ConnectAs(54321, daemon));
  GAMMAD_ASSIGN_OR_RETURN(const Client one, ConnectAs(54322, daemon));
  const auto done = std::make_shared<Cancellation>();
  std::vector<std::jthread> threads;
  threads.reserve(101);
  for (int i = 0; i <= 100; ++i) {
    threads.emplace_back([client = (i < 100 ? many : one).With(done)] {
      client.Histogram({.count = uint64_t{1} << 50}, {0, 1}).IgnoreError();
    });
  }
  std::map<std::string, double> seconds;
  for (const double sign : {-1, 1}) {
    absl::SleepFor(absl::Seconds(sign < 0 ? 1 : 4));
    for (const TenantReport& row : ListUsage({.server = daemon.address()}).rows)
      seconds[row.tenant] += sign * row.device_seconds;
  }
  done->Cancel();
  return absl::StrFormat(
      "beside a user with 100 calls, one with 1 has %.2f of the device time; "
      "target: at least 0.45",
      seconds["user:54322"] / (seconds["user:54321"] + seconds["user:54322"]));
}

absl::StatusOr<std::string> TwoUsersOnTheCpu() {
  GAMMAD_ASSIGN_OR_RETURN(
      const auto daemon,
      Daemon::Start("gammad", {"--devices=cpu",
                               absl::StrCat("--socket-group=", getegid())}));
  return TwoUsers(*daemon);
}

absl::StatusOr<std::string> TwoUsersOnModelledTiles() {
  const auto tiles = ModelledTiles::Start(
      "users",
      {"--devices=ze:0,ze:1", absl::StrCat("--socket-group=", getegid())});
  if (absl::IsNotFound(tiles.status()))
    return absl::StrCat("not measured: ", tiles.status().message());
  GAMMAD_RETURN_IF_ERROR(tiles.status());
  GAMMAD_RETURN_IF_ERROR(
      tiles->daemon->client().Histogram({.count = 1 << 25}, {0, 1}).status());
  tiles->Model(2000);
  GAMMAD_ASSIGN_OR_RETURN(const std::string text, TwoUsers(*tiles->daemon));
  return "SIMULATED, on two tiles with 2 ms for each launch: " + text;
}

}  // namespace

void AddSharingCases(const std::string& id,
                     const std::shared_ptr<Daemon>& daemon,
                     const std::shared_ptr<Daemon>& constant) {
  AddExperiment(id + "/sharing/small_call",
                [=] { return SmallCall(*daemon, *constant); });
  AddExperiment(id + "/sharing/beside_summary",
                [=] { return BesideHugeSummary(*daemon); });
  AddExperiment(id + "/sharing/small_model",
                [=] { return SmallModel(*daemon, *constant); });
  AddExperiment(id + "/sharing/beside_model",
                [=] { return BesideHeavyModel(*daemon); });
  AddExperiment(id + "/sharing/equal_clients",
                [=] { return EqualClients(*daemon); });
  if (id == "cpu:0") AddExperiment(id + "/sharing/two_users", TwoUsersOnTheCpu);
}

void AddSimulatedCases() {
  AddScalingCases();
  AddExperiment("simulated/two_users", TwoUsersOnModelledTiles);
}

}  // namespace gammad::bench
