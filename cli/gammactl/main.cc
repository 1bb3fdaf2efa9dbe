#include <iostream>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/memory.h"
#include "cli/gammactl/parameter_flags.h"
#include "common/exit_status.h"
#include "common/flag_docs.h"
#include "common/flag_values.h"
#include "common/one_line.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  gammad &
  gammactl devices
  gammactl moments --shape 2.5 --rate 3 --count 1e9
  gammactl histogram --shape 2.5 --count 1e9
  gammactl sample --shape 0.5 --count 1e7 --seed 42 --output draws.npy
  gammactl quantiles --distribution beta --a 2 --b 5 --count 1e9 --probabilities 0.99
  gammactl moments --model book.txt --data lines.csv --data excess=50 --count 1e9
  gammactl verify
  gammactl audit draws.npy --shape 0.5

Exit status: 0 done, 1 a check failed, 2 bad input, 3 no service, or it refused.)";

class Parser {
 public:
  Parser()
      : app_("Asks a gammad daemon for exact samples of gamma and its family.",
             "gammactl") {
    SetFooter(app_, kExamples);
    app_.set_version_flag("--version", GAMMAD_VERSION);
    AddDescribeFlags(app_);
    app_.require_subcommand(1);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return OneLine(error.what()) +
             "\nRun with --help for more information.\n";
    });
    AddServer(app_);

    CLI::App& devices = Add("devices", "List the daemon's devices", RunDevices,
                            "  gammactl devices --json");
    AddJson(devices);

    Add("health", "Exit with 0 only if the daemon takes requests", RunHealth,
        "  gammactl health");
    Add("distributions", "List the distributions and their parameters",
        RunDistributions, "  gammactl distributions", /*connects=*/false);
    AddSample();
    AddHistogram();
    AddQuantiles();

    CLI::App& moments =
        Add("moments", "Compute moments where the samples are made", RunMoments,
            "  gammactl moments --shape 1.1644 --count 1e10\n"
            "  gammactl moments --shape 2 --rate 3 --count 1e7 --dtype bf16 "
            "--json");
    AddAnyDistribution(moments);
    AddSamples(moments);
    AddJson(moments);
    AddVerify();
    AddAudit();
    AddBench();
    AddControl();
  }

  int Run(int argc, char** argv) {
    try {
      RefuseBareEquals({argv, argv + argc});
      RefuseEmptyWords({argv, argv + argc});
      app_.parse(argc, argv);
      RefuseUnusedFlags();
    } catch (const CLI::RequiredError& error) {
      // CLI11 would report only what is missing, and not the word in its place.
      const std::vector<std::string> unknown = app_.remaining(/*recurse=*/true);
      if (unknown.empty()) {
        app_.exit(error);
      } else {
        app_.exit(CLI::ParseError(NameUnknown(unknown[0]), kExitBadInput));
      }
      return kExitBadInput;
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kExitDone : kExitBadInput;
    }
    absl::Status status = RunCommand();
    if (!std::cout.flush()) {
      status.Update(absl::InvalidArgumentError("cannot write standard output"));
    }
    if (!status.ok()) std::cerr << "gammactl: " << status.message() << "\n";
    return ExitStatus(status);
  }

 private:
  using Command = absl::Status (*)(const Arguments&);

  absl::Status RunCommand() const {
    try {
      if (connects_) GAMMAD_RETURN_IF_ERROR(CheckRoomToConnect());
      return command_(arguments_);
    } catch (const std::bad_alloc&) {
      return absl::InvalidArgumentError("out of memory");
    }
  }

  // To a client, an empty address or file name means the default.
  static void RefuseEmptyWords(std::span<char* const> words) {
    for (size_t i = 1; i < words.size(); ++i) {
      if (*words[i] == '\0')
        throw CLI::ValidationError(words[i - 1], kEmptyValue);
    }
  }

  // The connection's flags may stand before the command or after it.
  void RefuseUnusedFlags() const {
    const CLI::App& command = *app_.get_subcommands().front();
    for (const CLI::Option* early : app_.parse_order()) {
      const std::string flag = early->get_name();
      const CLI::Option* const late = command.get_option_no_throw(flag);
      if (late == nullptr)
        throw CLI::ValidationError(
            flag, command.get_name() + " uses no daemon; leave it out");
      if (late->count() != 0)
        throw CLI::ValidationError(flag, "it is given twice");
    }
  }

  std::string NameUnknown(const std::string& word) const {
    if (absl::StartsWith(word, "-") || !app_.get_subcommands().empty())
      return "gammactl: unknown argument " + Quoted(word);
    return absl::StrCat(
        "gammactl: unknown subcommand ", Quoted(word), "; it must be one of ",
        absl::StrJoin(app_.get_subcommands(nullptr), ", ",
                      [](std::string* out, const CLI::App* app) {
                        out->append(app->get_name());
                      }));
  }

  CLI::App& Add(const char* name, const char* summary, Command command,
                const std::string& examples, bool connects = true) {
    CLI::App& app = *app_.add_subcommand(name, summary);
    SetFooter(app, "Examples:\n" + examples);
    app.callback([this, command, connects] {
      command_ = command;
      connects_ = connects;
    });
    if (connects) AddServer(app);
    return app;
  }

  template <typename Value>
  static CLI::Option* AddOption(CLI::App& app, const char* flag,
                                const char* type, Value& value,
                                const char* help) {
    return app.add_option(flag, value, help)->type_name(type);
  }

  void AddSample() {
    CLI::App& app = Add(
        "sample", "Write samples to a file", RunSample,
        "  gammactl sample --shape 2.5 --scale 0.1 --count 1e8 --output x.npy\n"
        "  gammactl sample --shape 0.001 --log --count 5 --seed 1 --output -\n"
        "  gammactl sample --shape-file a.npy --rate-file b.npy --output "
        "x.npy\n"
        "  gammactl sample --distribution dirichlet --alpha 1,2,0.5 --count 9 "
        "--output -\n\n"
        "Every parameter has its --NAME-file and --NAME-column, as --shape "
        "has.");
    AddAnyDistribution(app);
    AddSamples(app);
    Arguments& a = arguments_;
    AddOption(app, "-o,--output", "FILE", a.output,
              "A .npy, .csv or .bin file, or - for text on standard output")
        ->required();
    AddColumn(app);
    AddParameterFileFlags(app, a);
    AddOption(app, "--batch", "N", a.batch, "The most samples in one batch");
    AddOption(
        app, "--transport", "WAY", a.transport,
        "grpc, shm, or auto: shared memory where it works and pays (default)");
  }

  void AddHistogram() {
    CLI::App& app = Add(
        "histogram", "Count samples in bins where they are made", RunHistogram,
        "  gammactl histogram --shape 2.5 --count 1e9 --bins 20\n"
        "  gammactl histogram --shape 2.5 --count 1e12 --edges 25,30,inf "
        "--json");
    AddAnyDistribution(app);
    AddSamples(app);
    AddOption(app, "--bins", "N", arguments_.bins,
              "Up to 4096 bins of equal probability (default: 32)");
    AddOption(app, "--edges", "A,B,...", arguments_.edges,
              "Increasing edges; a bin includes its left one")
        ->excludes("--bins");
    AddJson(app);
  }

  void AddQuantiles() {
    CLI::App& app = Add(
        "quantiles",
        "Find exact quantiles and expected shortfalls, with no sample stored",
        RunQuantiles,
        "  gammactl quantiles --shape 2.5 --count 1e10 --probabilities "
        "0.99,0.999\n"
        "  gammactl quantiles --distribution compound_poisson_gamma --lam 30 "
        "--shape 0.5 \\\n"
        "      --count 1e9 --probabilities 0.995 --json");
    AddAnyDistribution(app);
    AddSamples(app);
    AddOption(app, "--probabilities", "A,B,...", arguments_.probabilities,
              "Up to 1024, from 0 to 1")
        ->required();
    AddJson(app);
  }

  void AddVerify() {
    CLI::App& app = Add("verify", "Test each of a daemon's devices", RunVerify,
                        "  gammactl verify\n"
                        "  gammactl verify --devices ze:3 --count 1e11 "
                        "--shapes 0.5,2.5 --json");
    Arguments& a = arguments_;
    AddOption(app, "--count", "N", a.count,
              "Draws for each case and device (default: 1e7)");
    AddOption(app, "--distribution", "LIST", a.distribution,
              "Names with commas, or all (default: gamma)");
    AddOption(app, "--shapes", "A,B,...", a.shapes,
              "(default: the reference experiment's, and 0.001 to 1e12)");
    AddOption(app, "--seed", "S", a.seed,
              "(default: a new one, which is reported)");
    AddOption(app, "--devices", "LIST", a.devices,
              "Backends or ids, with commas (default: all)")
        ->delimiter(',');
    AddJson(app);
  }

  void AddAudit() {
    CLI::App& app =
        Add("audit", "Judge samples from any source, with no daemon", RunAudit,
            "  gammactl audit draws.npy --shape 2.3335 --rate 3\n"
            "  gammactl audit results.csv --column waiting_time --shape 2",
            /*connects=*/false);
    AddOption(app, "FILE", "", arguments_.input, "A .npy, .bin or text file")
        ->required();
    AddAnyDistribution(app);
    AddColumn(app);
    AddOption(app, "--dtype", "TYPE", arguments_.dtype,
              "What the values were rounded to (default: the file's type)");
    AddJson(app);
  }

  void AddBench() {
    CLI::App& app =
        Add("bench", "Measure a daemon's speed", RunBench,
            "  gammactl bench\n"
            "  gammactl bench --devices ze:0,ze --only moments --json");
    Arguments& a = arguments_;
    AddOption(app, "--devices", "LIST", a.devices,
              "Each is measured by itself (default: one device of each "
              "backend, and a backend that has several)")
        ->delimiter(',');
    AddOption(app, "--only", "TEXT", a.only,
              "Just the cases with this in their names");
    AddOption(
        app, "--count", "N", a.count,
        "The largest single call (default: 1e10, or what takes three seconds)");
    AddJson(app);
  }

  void AddControl() {
    AddJson(Add("calls", "List the running requests", RunCalls,
                "  gammactl calls"));
    CLI::App& cancel = Add("cancel", "End a running request", RunCancel,
                           "  gammactl cancel 6f1c0a9be2d34857");
    AddOption(cancel, "ID", "", arguments_.request_id,
              "As `gammactl calls` shows it")
        ->required();
    AddJson(cancel);
    AddJson(Add("usage", "Show each tenant's totals", RunUsage,
                "  gammactl usage --json"));
  }

  void AddColumn(CLI::App& app) {
    AddOption(app, "--column", "NAME", arguments_.column,
              "A text file's column, by its name or its number from 1, or all");
  }

  void AddAnyDistribution(CLI::App& app) {
    AddOption(app, "--distribution", "NAME", arguments_.distribution,
              "One from `gammactl distributions` (default: gamma)");
    AddParameterFlags(app, arguments_);
  }

  void AddServer(CLI::App& app) {
    ClientOptions& client = arguments_.client;
    app.option_defaults()->group("Connection");
    AddOption(app, "--server", "ADDR", client.server,
              "unix:PATH or HOST:PORT, or several with commas (default: "
              "$GAMMAD_SERVER, else your own "
              "socket)")
        ->check([](const std::string& list) {
          return list.find_first_not_of(", \t") == list.npos ? kEmptyValue : "";
        });
    AddOption(app, "--ca", "FILE", client.ca_file,
              "Use TLS, and trust this CA ($GAMMAD_CA)");
    AddOption(app, "--cert", "FILE", client.certificate_file,
              "Your certificate ($GAMMAD_CERT)");
    AddOption(app, "--key", "FILE", client.key_file, "Its key ($GAMMAD_KEY)");
    AddOption(app, "--token-file", "FILE", client.token_file,
              "Your bearer token's file ($GAMMAD_TOKEN_FILE)");
    app.add_flag_callback(
           "--use-proxy", [&client] { client.use_proxy = true; },
           "Obey http_proxy and its kin ($GAMMAD_USE_PROXY)")
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    app.add_option_function<double>(
           "--retry-for",
           [this](double seconds) {
             if (!(seconds >= 0 && seconds <= 1e9))
               throw CLI::ValidationError("--retry-for",
                                          "it must be from 0 to 1e9 seconds");
             arguments_.client.retry_for = absl::Seconds(seconds);
             arguments_.has_retry_for = true;
           },
           "How long to wait for a daemon that is busy or goes away (default: "
           "60)")
        ->type_name("SECONDS");
    app.option_defaults()->group("Options");
  }

  void AddJson(CLI::App& app) {
    app.add_flag("--json", arguments_.json, "Print JSON")
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  }

  void AddModel(CLI::App& app) {
    Arguments& a = arguments_;
    CLI::Option* const model =
        AddOption(app, "--model", "FILE", a.model,
                  "A model's text, in the place of a distribution")
            ->excludes("--distribution", "--width", "--component");
    AddOption(app, "--data", "NAME=VALUE", a.data,
              "One of its data: a number, A,B,..., a FILE or a FILE:COLUMN. A "
              "table's FILE alone gives each column that the model reads")
        ->allow_extra_args(false)
        ->needs(model);
    AddOption(app, "--result", "NAME", a.result, "One of its several results")
        ->needs(model);
    AddOption(app, "--file-dtype", "TYPE", a.file_dtype,
              "The type in a .bin input file, or bf16 for a .npy of its bits");
  }

  void AddSamples(CLI::App& app) {
    AddModel(app);
    const auto add = [&app](const char* flag, const char* type, auto& value,
                            const char* help) {
      return AddOption(app, flag, type, value, help);
    };
    Arguments& a = arguments_;
    add("--count", "N", a.count, "How many samples, such as 1e9");
    add("--seed", "S", a.seed, "(default: a new one, which is reported)");
    add("--stream", "K", a.stream,
        "Which of the seed's sequences (default: 0)");
    add("--offset", "I", a.offset,
        "The index of the first sample (default: 0)");
    add("--dtype", "TYPE", a.dtype,
        "f64, f32, f16 or bf16 (default: f64, and i64 for counts)");
    app.add_flag("--log", a.log, "The natural logarithm of each sample")
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    add("--devices", "LIST", a.devices,
        "auto, backends (cpu, cuda, hip, ze) or ids (ze:11), with commas")
        ->delimiter(',');
    add("--algorithm", "V", a.algorithm,
        "The version that fixes the bits (default: 1)");
  }

  CLI::App app_;
  Arguments arguments_;
  Command command_ = nullptr;
  bool connects_ = false;
};

}  // namespace
}  // namespace gammad::cli

// Only a wrongly defined flag throws.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  gammad::cli::PrepareForLittleMemory();
  return gammad::cli::Parser().Run(argc, argv);
}
