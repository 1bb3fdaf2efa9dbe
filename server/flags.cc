#include "server/flags.h"

#include <sched.h>

#include <iostream>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "common/exit_status.h"
#include "common/status_macros.h"

namespace gammad {
namespace {

constexpr const char* kExamples = R"(Examples:
  gammad                                  every healthy GPU, else the CPU
  gammad --devices cpu --threads 8
  gammad --listen unix:/run/gammad/s --listen 127.0.0.1:7411

Then try: gammactl moments --shape 2.5 --count 1e9)";

int AllowedCpus() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0
             ? CPU_COUNT(&allowed)
             : 1;
}

void AddSeconds(CLI::App& app, const char* flag, absl::Duration& value,
                const char* help) {
  app.add_option_function<double>(
         flag, [&value](double seconds) { value = absl::Seconds(seconds); },
         help)
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9).description(""))
      ->default_str(absl::StrCat(absl::ToDoubleSeconds(value)));
}

absl::Status Interpret(const std::vector<std::string>& listen,
                       const std::vector<std::string>& devices, bool insecure,
                       Flags& flags) {
  for (const std::string& text : listen) {
    GAMMAD_ASSIGN_OR_RETURN(const Address address, Address::Parse(text));
    if (!address.is_unix() && !address.IsLoopback() && !insecure) {
      return absl::InvalidArgumentError(absl::StrCat(
          "anyone on the network could use ", address.ToString(),
          "; listen on loopback or a unix socket, or add --insecure"));
    }
    flags.listen.push_back(address);
  }
  GAMMAD_ASSIGN_OR_RETURN(flags.devices, Selection::Parse(devices));
  return absl::OkStatus();
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  Flags flags;
  flags.backends.cpu_threads = AllowedCpus();
  std::vector<std::string> listen = {Address::Default().ToString()};
  std::vector<std::string> devices = {"auto"};
  bool insecure = false;

  CLI::App app("Serves exact gamma samples from this node's GPUs and CPU.",
               "gammad");
  app.footer(kExamples);
  app.set_version_flag("--version", GAMMAD_VERSION);
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", listen, "unix:PATH or HOST:PORT; may be repeated")
      ->type_name("ADDR");
  app.add_option("--devices", devices,
                 "auto, backends (cpu, cuda, ze) or ids (ze:11), with commas")
      ->type_name("LIST")
      ->delimiter(',');
  app.add_option("--threads", flags.backends.cpu_threads,
                 "Threads of the CPU backend")
      ->check(CLI::Range(1, 4096));
  AddSeconds(app, "--hang-timeout", flags.backends.hang_timeout,
             "How long a GPU may take over one slice");
  app.add_flag("--insecure", insecure,
               "Allow an address beyond loopback, with no encryption");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitDone : kExitBadInput;
  }
  if (const absl::Status status = Interpret(listen, devices, insecure, flags);
      !status.ok()) {
    std::cerr << "gammad: " << status.message() << "\n";
    return kExitBadInput;
  }
  return flags;
}

}  // namespace gammad
