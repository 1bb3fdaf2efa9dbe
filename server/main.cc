#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <variant>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "common/exit_status.h"
#include "common/never_freed.h"
#include "common/status_macros.h"
#include "server/address_space.h"
#include "server/config/flags.h"
#include "server/metrics.h"
#include "server/pool/pool.h"
#include "server/rpc/server.h"
#include "server/stop_signal.h"
#include "server/trial.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

void LogStart(Pool& pool, const Server& server) {
  std::vector<std::string> devices;
  bool degraded = false;
  for (const DeviceStatus& status : pool.scheduler().Statuses()) {
    devices.push_back(absl::StrCat(
        status.info->id, " (", status.info->name, ") ",
        status.healthy
            ? absl::StrCat("passed with ", NameOf(status.conversions),
                           " conversions")
            : "failed"));
    degraded = degraded || !status.healthy;
  }
  if (degraded)
    spdlog::warn("degraded: serving without the quarantined devices");
  spdlog::info("gammad {} is listening on {}; self-tests: {}", GAMMAD_VERSION,
               ToString(server.addresses()), absl::StrJoin(devices, "; "));
}

[[noreturn]] void Die(const DeviceInfo& device, const absl::Status& cause) {
  spdlog::critical(
      "exiting, because only a new process can go on after this fault of {}: "
      "{}",
      device.id, std::string(cause.message()));
  std::_Exit(kExitUnavailable);
}

void PrepareProcess() {
  // Debian's Abseil would take one global lock for each use of any other,
  // gRPC's included.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // A client has a connection, and a ring another: more than the usual 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // A closed socket, or a ring or log past `ulimit -f`, then fails one call.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If a parent left this ignored, a trial's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
}

// ParseFlags has checked the rest.
absl::Status CheckConfig(const Flags& flags) {
  GAMMAD_RETURN_IF_ERROR(CheckCredentials(flags.server));
  std::puts("The settings are valid.");
  std::fflush(stdout);
  return absl::OkStatus();
}

absl::Status Serve(Flags flags) {
  StopSignal& stop = *NeverFreed(new StopSignal(flags.ignore_signals));
  PrepareProcess();
  if (flags.until_eof) {
    std::thread([&stop] {
      for (char byte = 0;
           TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) > 0;) {
      }
      stop.Raise();
    }).detach();
  }
  if (flags.metrics) flags.server.observers.emplace_back(MeasureCall);
  GAMMAD_ASSIGN_OR_RETURN(
      const auto server, Server::Prepare(flags.server, flags.pool.total.calls));
  GAMMAD_ASSIGN_OR_RETURN(Devices devices,
                          FindDevices(flags.pool.selection, flags.backends));
  flags.pool.trial = [backends = flags.backends](const auto& ids,
                                                 const auto& modules) {
    return TryInChild(ids, modules, backends);
  };
  flags.pool.on_fatal = Die;
  // The next daemon on that socket takes the same lock.
  if (const auto first =
          std::ranges::find_if(flags.server.listen, &Address::is_unix);
      first != flags.server.listen.end())
    flags.pool.fault_file = first->LockPath();
  static std::atomic<bool> lost = false;
  if (flags.exit_if_lost) {
    flags.pool.on_still_lost = [&stop](const DeviceInfo& device) {
      if (lost.exchange(true)) return;
      spdlog::warn("stopping, because {} is still lost", device.id);
      stop.Release();
    };
  }
  GAMMAD_ASSIGN_OR_RETURN(auto started,
                          Pool::Start(std::move(devices), flags.pool));
  // Never destroyed: gRPC may let go of a batch after its server is gone.
  Pool& pool = *NeverFreed(started.release());
  const absl::Cleanup stop_pool = [&pool] { pool.Stop(); };

  GAMMAD_ASSIGN_OR_RETURN(const uint64_t budget,
                          BudgetThatFits(flags.pool.total.memory));
  pool.admission().LowerMemory(budget);
  if (flags.metrics) {
    GAMMAD_ASSIGN_OR_RETURN(const Address address,
                            ServeMetrics(pool, *flags.metrics));
    spdlog::info("metrics are at http://{}/metrics", address.ToString());
  }
  stop.Defer();
  GAMMAD_RETURN_IF_ERROR(server->Listen(pool));
  LogStart(pool, *server);
  stop.Wait();
  server->Drain(flags.grace);
  // A paused client holds gRPC's shutdown up for good, and a hung GPU the
  // pool's.
  absl::Status outcome =
      lost
          ? absl::UnavailableError("a new process may get the lost device back")
          : absl::OkStatus();
  std::thread([status = ExitStatus(outcome)] {
    absl::SleepFor(absl::Seconds(2));
    std::_Exit(status);
  }).detach();
  server->Stop();
  return outcome;
}

}  // namespace
}  // namespace gammad

// NOLINTNEXTLINE(bugprone-exception-escape): see PrepareForScarceMemory.
int main(int argc, char** argv) {
  const auto parsed = gammad::ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& flags = std::get<gammad::Flags>(parsed);
  gammad::StartLogging(flags.log);
  gammad::PrepareForScarceMemory();
  if (flags.trial) gammad::RunTrial(flags.pool.selection, flags.backends);
  const absl::Status status =
      flags.check_config ? gammad::CheckConfig(flags) : gammad::Serve(flags);
  if (!status.ok()) spdlog::error("{}", std::string(status.message()));
  // Not by returning, which would destroy the static objects of drivers and
  // their compilers. After a timeout, their threads may still be using those.
  std::quick_exit(gammad::ExitStatus(status));
}
