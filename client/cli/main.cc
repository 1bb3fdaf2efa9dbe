#include <csignal>
#include <iostream>

#include "CLI/CLI.hpp"
#include "client/cli/commands.h"
#include "common/exit_status.h"

namespace gammad::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  gammad &
  gammactl devices
  gammactl moments --shape 2.5 --rate 3 --count 1e9
  gammactl sample --shape 0.5 --count 1e7 --seed 42 --output draws.npy

Exit status: 0 done, 1 a check failed, 2 bad input, 3 no service, or it refused.)";

class Parser {
 public:
  Parser() : app_("Asks a gammad daemon for exact gamma samples.", "gammactl") {
    app_.footer(kExamples);
    app_.set_version_flag("--version", GAMMAD_VERSION);
    app_.require_subcommand(1);
    AddServer(app_);

    CLI::App& devices = Add("devices", "List the daemon's devices", RunDevices,
                            "  gammactl devices --json");
    AddJson(devices);

    CLI::App& sample = Add(
        "sample", "Write samples to a file", RunSample,
        "  gammactl sample --shape 2.5 --scale 0.1 --count 1e8 --output x.npy\n"
        "  gammactl sample --shape 0.001 --log --count 5 --seed 1 --output -");
    AddSpec(sample);
    sample
        .add_option(
            "-o,--output", arguments_.output,
            "A .npy, .csv or .bin file, or - for text on standard output")
        ->type_name("FILE")
        ->required();
    sample
        .add_option("--batch", arguments_.batch,
                    "The most samples in one message")
        ->type_name("N");

    CLI::App& moments =
        Add("moments", "Compute moments where the samples are made", RunMoments,
            "  gammactl moments --shape 1.1644 --count 1e10\n"
            "  gammactl moments --shape 2 --rate 3 --count 1e7 --dtype bf16 "
            "--json");
    AddSpec(moments);
    AddJson(moments);
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kExitDone : kExitBadInput;
    }
    absl::Status status = command_(arguments_);
    if (!std::cout.flush()) {
      status.Update(absl::InvalidArgumentError("cannot write standard output"));
    }
    if (!status.ok()) std::cerr << "gammactl: " << status.message() << "\n";
    return ExitStatus(status);
  }

 private:
  using Command = absl::Status (*)(const Arguments&);

  CLI::App& Add(const char* name, const char* summary, Command command,
                const std::string& examples) {
    CLI::App& app = *app_.add_subcommand(name, summary);
    app.footer("Examples:\n" + examples);
    app.callback([this, command] { command_ = command; });
    AddServer(app);
    return app;
  }

  void AddServer(CLI::App& app) {
    app.add_option("--server", arguments_.server,
                   "unix:PATH or HOST:PORT (default: $GAMMAD_SERVER, else your "
                   "own socket)")
        ->type_name("ADDR");
  }

  void AddJson(CLI::App& app) {
    app.add_flag("--json", arguments_.json, "Print JSON");
  }

  void AddSpec(CLI::App& app) {
    const auto add = [&app](const char* flag, const char* type, auto& value,
                            const char* help) {
      return app.add_option(flag, value, help)->type_name(type);
    };
    Arguments& a = arguments_;
    add("--shape", "A", a.shape, "Any finite number above 0")->required();
    add("--rate", "B", a.rate, "The mean is shape / rate");
    add("--scale", "T", a.scale, "The mean is shape * scale (default: 1)");
    add("--count", "N", a.count, "How many samples, such as 1e9")->required();
    add("--seed", "S", a.seed, "(default: a new one, which is reported)");
    add("--stream", "K", a.stream,
        "Which of the seed's sequences (default: 0)");
    add("--offset", "I", a.offset,
        "The index of the first sample (default: 0)");
    add("--dtype", "TYPE", a.dtype, "f64, f32, f16 or bf16 (default: f64)");
    app.add_flag("--log", a.log, "The natural logarithm of each sample");
    add("--devices", "LIST", a.devices,
        "auto, backends (cpu, cuda, ze) or ids (ze:11), with commas")
        ->delimiter(',');
    add("--algorithm", "V", a.algorithm,
        "The version that fixes the bits (default: 1)");
  }

  CLI::App app_;
  Arguments arguments_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace gammad::cli

// NOLINTNEXTLINE(bugprone-exception-escape): out of memory is fatal.
int main(int argc, char** argv) {
  return gammad::cli::Parser().Run(argc, argv);
}
