#include "server/config/flags.h"

#include <grp.h>

#include <iostream>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/exit_status.h"
#include "common/flag_docs.h"
#include "common/flag_values.h"
#include "common/one_line.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "engine/in_process/threads.h"
#include "server/config/flag_numbers.h"
#include "server/config/settings.h"
#include "server/rpc/users.h"

namespace gammad {
namespace {

constexpr const char* kExamples =
    R"(Each flag is also a variable, as GAMMAD_MAX_CALLS=100, and a line of the
config file, as max-calls = 100. A flag overrides a variable, and both the file.

Examples:
  gammad                                  every healthy GPU, else the CPU
  gammad --devices cpu --threads 8 --metrics 127.0.0.1:9411
  gammad --listen unix:/run/gammad/s --socket-group physics --memory 8GiB
  gammad --listen 0.0.0.0:7411 --tls-cert c.pem --tls-key k.pem --tokens tokens
Then try: gammactl moments --shape 2.5 --count 1e9)";

constexpr double kMostSeconds = 1e9;

// The flags that need more than CLI11's own checks.
struct Typed {
  std::vector<std::string> listen = {Address::Default().ToString()};
  std::vector<std::string> devices = {"auto"};
  std::string socket_group;
  std::vector<std::string> admin_users = {"root"};
  std::string metrics;
  std::string config;
  std::optional<uint64_t> tenant_calls;
  std::optional<uint64_t> tenant_memory;
  bool access_log = false;
  bool insecure = false;
  bool insecure_metrics = false;
};

void Declare(CLI::App& app, Flags& flags, Typed& typed) {
  const auto text = [&app](const char* flag, const char* type, auto& value,
                           const char* help) {
    return app.add_option(flag, value, help)
        ->type_name(type)
        ->capture_default_str();
  };
  const auto file = [&text](const char* flag, std::string& value,
                            const char* help) {
    text(flag, "FILE", value, help)->check(RefuseEmpty);
  };
  text("--listen", "ADDR", typed.listen,
       "unix:PATH or HOST:PORT; may be repeated")
      ->default_str("your own socket")
      ->delimiter(',');
  text("--devices", "LIST", typed.devices,
       "auto, backends (cpu, cuda, hip, ze) or ids (ze:11), with commas")
      ->delimiter(',');
  AddCount(app, "--threads", flags.backends.cpu_threads, 4096,
           "Threads of the CPU backend")
      ->default_str("one for each CPU");
  file("--config", typed.config, "A TOML file of settings");
  app.add_flag("--check-config", flags.check_config,
               "Test the settings and the files they name, and start nothing")
      ->configurable(false);
  app.add_flag("--copy-on-compute", flags.backends.copy_on_compute,
               "Keep off the copy engines of Intel GPUs");
  app.add_flag("--until-eof", flags.until_eof,
               "Stop when standard input ends, as when its owner dies");
  app.add_flag("--exit-if-lost", flags.exit_if_lost,
               "Drain and exit with status 3 if a lost GPU does not come back");
  app.add_flag("--ignore-signals", flags.ignore_signals,
               "With --until-eof: do not stop on SIGTERM or SIGINT");
  app.add_flag("--trial", flags.trial)->group("");

  app.option_defaults()->group("Limits");
  AddSize(app, "--memory", flags.pool.total.memory,
          "The budget for all calls' buffers and rings")
      ->default_str("4GiB");
  AddCount(app, "--max-calls", flags.pool.total.calls, 1 << 16,
           "The most calls at a time")
      ->default_str("1024");
  AddSize(app, "--tenant-memory", typed.tenant_memory,
          "One tenant's cap (default: half the budget with --socket-group, "
          "tokens or client certificates, else all)");
  AddCount(app, "--tenant-calls", typed.tenant_calls, 1 << 16,
           "The same for calls");
  AddSeconds(app, "--stall-timeout", flags.server.stall_timeout, kMostSeconds,
             "How long a gRPC stream waits for its client");
  AddSeconds(app, "--hang-timeout", flags.backends.hang_timeout, kMostSeconds,
             "How long a GPU may take over one slice");
  AddSeconds(app, "--probe-interval", flags.pool.probe_interval, kMostSeconds,
             "The first wait before a quarantined device is tested again");
  AddSeconds(app, "--grace", flags.grace, kMostSeconds,
             "How long running calls have after SIGTERM");

  app.option_defaults()->group("Security");
  text("--socket-group", "GROUP", typed.socket_group,
       "Let this group use the unix sockets");
  text("--admin-users", "LIST", typed.admin_users,
       "Who else may see and cancel all requests, on a unix socket; '' for "
       "nobody")
      ->delimiter(',');
  file("--tls-cert", flags.server.tls_certificate,
       "Serve TCP with TLS and this PEM certificate");
  file("--tls-key", flags.server.tls_key, "Its key");
  file("--tls-client-ca", flags.server.tls_client_ca,
       "Ask TCP clients for a certificate from this CA");
  file("--tokens", flags.server.tokens,
       "Bearer tokens, which TCP clients need; each line is NAME TOKEN");
  app.add_flag(
      "--insecure", typed.insecure,
      "Allow addresses beyond loopback without TLS and authentication");
  app.add_flag("--insecure-metrics", typed.insecure_metrics,
               "Allow that for --metrics alone");

  app.option_defaults()->group("Monitoring");
  text("--metrics", "HOST:PORT", typed.metrics,
       "Serve Prometheus's /metrics here");
  app.add_flag("--access-log", typed.access_log, "Log a line for each call");
  text("--log-format", "", flags.log.format,
       "The form of the lines on standard error")
      ->check(CLI::IsMember({"text", "json"}));
  text("--log-level", "", flags.log.level, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
}

absl::StatusOr<gid_t> FindGroup(const std::string& name) {
  gid_t number = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started.
  if (const group* found = getgrnam(name.c_str())) return found->gr_gid;
  if (absl::SimpleAtoi(name, &number)) return number;
  return absl::InvalidArgumentError(
      absl::StrCat("--socket-group is ", Quoted(name),
                   ", which is no group's name or number"));
}

absl::StatusOr<std::vector<uid_t>> FindAdmins(const Typed& typed) {
  std::vector<uid_t> users;
  for (const std::string& name : typed.admin_users) {
    if (name.empty()) continue;
    // An image may have no list of users.
    const std::optional<uid_t> user = name == "root" ? 0 : FindUser(name);
    if (!user) {
      return absl::InvalidArgumentError(
          absl::StrCat("--admin-users has ", Quoted(name),
                       ", which is no user's name or number"));
    }
    users.push_back(*user);
  }
  return users;
}

absl::Status InterpretListeners(const Typed& typed, bool authenticates,
                                ServerOptions& server) {
  const bool encrypts = !server.tls_certificate.empty();
  if (!server.tls_client_ca.empty() && !encrypts)
    return absl::InvalidArgumentError(
        "--tls-client-ca needs --tls-cert and --tls-key");
  if (!typed.socket_group.empty()) {
    GAMMAD_ASSIGN_OR_RETURN(server.socket_group, FindGroup(typed.socket_group));
  }
  for (const std::string& text : typed.listen) {
    GAMMAD_ASSIGN_OR_RETURN(const Address address, Address::Parse(text));
    if (!address.is_unix() && !address.IsLoopback() &&
        !(encrypts && authenticates) && !typed.insecure) {
      return absl::InvalidArgumentError(absl::StrCat(
          address.ToString(),
          " is beyond loopback, so it needs --tls-cert and --tls-key, with "
          "--tokens or --tls-client-ca; or add --insecure"));
    }
    if (server.socket_group && address == Address::Default()) {
      return absl::InvalidArgumentError(
          "the default socket is private, so --socket-group needs --listen "
          "unix:PATH");
    }
    if (std::ranges::count(server.listen, address) == 0)
      server.listen.push_back(address);
  }
  return absl::OkStatus();
}

absl::StatusOr<Address> MetricsAddress(const Typed& typed) {
  GAMMAD_ASSIGN_OR_RETURN(Address address, Address::Parse(typed.metrics));
  if (address.is_unix())
    return absl::InvalidArgumentError("--metrics must be HOST:PORT");
  if (!address.IsLoopback() && !typed.insecure && !typed.insecure_metrics) {
    return absl::InvalidArgumentError(absl::StrCat(
        "anyone on the network could read the metrics at ", address.ToString(),
        "; use loopback, or add --insecure-metrics"));
  }
  return address;
}

absl::Status Interpret(const Typed& typed, Flags& flags) {
  if (flags.ignore_signals && !flags.until_eof)
    return absl::InvalidArgumentError("--ignore-signals needs --until-eof");
  const bool authenticates =
      !flags.server.tokens.empty() || !flags.server.tls_client_ca.empty();
  GAMMAD_RETURN_IF_ERROR(
      InterpretListeners(typed, authenticates, flags.server));
  GAMMAD_ASSIGN_OR_RETURN(flags.server.admin_users, FindAdmins(typed));
  if (typed.access_log) flags.server.observers.emplace_back(LogCall);
  if (!typed.metrics.empty()) {
    GAMMAD_ASSIGN_OR_RETURN(flags.metrics, MetricsAddress(typed));
  }
  GAMMAD_ASSIGN_OR_RETURN(flags.pool.selection,
                          Selection::Parse(typed.devices));
  // Where there can be several tenants, none may shut the others out.
  const Allowance total = flags.pool.total;
  const uint64_t parts = authenticates || flags.server.socket_group ? 2 : 1;
  flags.pool.each_tenant = {
      typed.tenant_calls.value_or(std::max<uint64_t>(total.calls / parts, 1)),
      typed.tenant_memory.value_or(
          std::max<uint64_t>(total.memory / parts, 32 << 20))};
  return absl::OkStatus();
}

int Refuse(absl::string_view cause) {
  std::cerr << "gammad: " << OneLine(cause) << "\n";
  return kExitBadInput;
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  Flags flags;
  flags.backends.cpu_threads = AllowedCpus();
  flags.backends.note = LogNote;
  Typed typed;
  CLI::App app("Serves exact gamma samples from this node's GPUs and CPU.",
               "gammad");
  SetFooter(app, kExamples);
  app.set_version_flag("--version", GAMMAD_VERSION);
  AddDescribeFlags(app);
  Declare(app, flags, typed);
  try {
    RefuseBareEquals({argv, argv + argc});
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return Refuse(error.what());
  }
  // A trial has all it needs, whatever has become of the file since.
  absl::Status status =
      flags.trial ? absl::OkStatus() : ApplySettings(app, typed.config);
  if (status.ok()) status = Interpret(typed, flags);
  if (status.ok()) return flags;
  return Refuse(status.message());
}

}  // namespace gammad
