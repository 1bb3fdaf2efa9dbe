#include <csignal>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/debugging/leak_check.h"
#include "common/exit_status.h"
#include "common/status_macros.h"
#include "server/flags.h"
#include "server/pool/pool.h"
#include "server/rpc/server.h"
#include "server/rpc/socket_lock.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

void LogDevices(Pool& pool) {
  for (const DeviceStatus& status : pool.scheduler().Statuses()) {
    if (status.healthy) {
      spdlog::info("{} ({}) passed its self-test, with {} conversions",
                   status.info->id, status.info->name,
                   NameOf(status.conversions));
    } else if (status.info->is_gpu()) {
      spdlog::warn("degraded: serving without {} ({})", status.info->id,
                   status.info->name);
    }
  }
}

absl::Status Serve(const Flags& flags) {
  // Every thread inherits the mask, so only sigwait sees these.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  // Before any GPU is touched: a second daemon must leave the first alone.
  std::vector<Descriptor> locks;
  for (const Address& address : flags.listen) {
    if (!address.is_unix()) continue;
    GAMMAD_ASSIGN_OR_RETURN(locks.emplace_back(), LockSocket(address));
  }

  GAMMAD_ASSIGN_OR_RETURN(Devices devices,
                          FindDevices(flags.devices, flags.backends));
  GAMMAD_ASSIGN_OR_RETURN(auto started,
                          Pool::Start(std::move(devices), flags.devices));
  // Never destroyed: gRPC may let go of a batch after its server is gone.
  Pool& pool = *absl::IgnoreLeak(started.release());
  LogDevices(pool);

  GAMMAD_ASSIGN_OR_RETURN(const auto server, Server::Start(pool, flags.listen));
  spdlog::info("gammad {} is listening on {}", GAMMAD_VERSION,
               ToString(server->addresses()));
  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping on {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
  server->Drain(flags.grace);
  pool.Stop();
  return absl::OkStatus();
}

}  // namespace
}  // namespace gammad

// NOLINTNEXTLINE(bugprone-exception-escape): out of memory is fatal.
int main(int argc, char** argv) {
  const auto flags = gammad::ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&flags)) return *exit_status;
  spdlog::set_default_logger(spdlog::stderr_color_mt("gammad"));
  const absl::Status status = gammad::Serve(std::get<gammad::Flags>(flags));
  if (!status.ok()) spdlog::error("{}", std::string(status.message()));
  return gammad::ExitStatus(status);
}
