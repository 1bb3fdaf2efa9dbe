#include "client/daemons/daemons.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/never_freed.h"
#include "common/one_line.h"
#include "common/text.h"

namespace gammad {
namespace {

std::atomic<bool> forked = false;

// More would not bring samples any faster, and each has a connection.
constexpr int kNodesForSamples = 16;

bool IsHealthyGpu(const v1::Device& device) {
  return device.backend() != "cpu" &&
         device.state() == v1::DEVICE_STATE_HEALTHY;
}

absl::Status FillFromEnvironment(ClientOptions& options) {
  const auto fill = [](std::string& value, const char* name) {
    const char* variable = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    if (value.empty() && variable != nullptr) value = variable;
  };
  fill(options.server, "GAMMAD_SERVER");
  fill(options.ca_file, "GAMMAD_CA");
  fill(options.certificate_file, "GAMMAD_CERT");
  fill(options.key_file, "GAMMAD_KEY");
  fill(options.token_file, "GAMMAD_TOKEN_FILE");
  for (const auto& [name, flag] :
       {std::pair("GAMMAD_USE_PROXY", &options.use_proxy),
        std::pair("GAMMAD_FALLBACK", &options.fallback)}) {
    std::string text;
    fill(text, name);
    if (*flag || text.empty() || absl::SimpleAtob(text, flag)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(name, " is ", Quoted(text), "; it must be 1 or 0"));
  }
  return absl::OkStatus();
}

// As from a shell variable that is unset. TCP would go unencrypted, to a daemon
// that nobody has vouched for.
absl::Status CheckCaIsNotBlank(const ClientOptions& options,
                               const std::vector<Address>& addresses) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (!options.ca_file.empty() || std::getenv("GAMMAD_CA") == nullptr ||
      std::ranges::all_of(addresses, &Address::is_unix))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "GAMMAD_CA is empty; name the daemon's CA, or unset it to do without "
      "TLS");
}

}  // namespace

absl::Status CheckNotForked() {
  if (!forked) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "this process was forked from one that had connected to gammad, and gRPC "
      "does not survive that; connect only after the "
      "fork, or start workers by spawning");
}

absl::StatusOr<std::shared_ptr<const Daemons>> Daemons::Open(
    ClientOptions options) {
  [[maybe_unused]] static const int kWatching =
      pthread_atfork(nullptr, nullptr, [] { forked = true; });
  GAMMAD_RETURN_IF_ERROR(FillFromEnvironment(options));
  if (options.max_nodes.value_or(1) < 1)
    return absl::InvalidArgumentError("max_nodes must be at least 1");
  const auto daemons = std::make_shared<Daemons>();
  for (const absl::string_view text :
       absl::StrSplit(options.server, ',', absl::SkipWhitespace())) {
    GAMMAD_ASSIGN_OR_RETURN(daemons->addresses_.emplace_back(),
                            Address::Parse(text));
  }
  daemons->named_ = !daemons->addresses_.empty();
  if (!daemons->named_) daemons->addresses_.push_back(Address::Default());
  GAMMAD_RETURN_IF_ERROR(CheckCaIsNotBlank(options, daemons->addresses_));
  // Behind a proxy, only the proxy may know the names.
  daemons->dns_ =
      std::make_shared<Dns>(daemons->addresses_, !options.use_proxy);
  daemons->options_ = std::move(options);
  daemons->salt_ = DrawSeed();
  return daemons;
}

// In a forked child its calls are the parent's, and ending them would hang.
Daemons::~Daemons() {
  if (forked) NeverFreed(ledger_.release());
}

absl::Status Daemons::Refresh() const {
  // In an order of this client's own, so that capped clients choose different
  // nodes and each keeps its choice.
  std::map<size_t, Dns::Target> ranked;
  for (const Dns::Target& target : dns_->Targets()) {
    ranked[std::hash<std::string>()(
        absl::StrCat(salt_, target.address.ToString()))] = target;
  }
  std::vector<std::shared_ptr<const Channel>> channels;
  known_ = ranked.size();
  std::vector<Dns::Target> nodes;
  nodes.reserve(ranked.size());
  for (const auto& entry : ranked) nodes.push_back(entry.second);
  const size_t most =
      options_.max_nodes.value_or(wants_all_ ? known_ : kNodesForSamples);
  for (size_t i = 0; i < std::min(known_, most); ++i) {
    const Dns::Target& node = nodes[(skipped_ + i) % known_];
    const auto known =
        std::ranges::find(channels_, node.address, &Channel::address);
    GAMMAD_ASSIGN_OR_RETURN(
        channels.emplace_back(),
        known != channels_.end()
            ? *known
            : Channel::Open(node.address, node.name, options_));
  }
  channels_ = std::move(channels);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Connection>> Daemons::Connections(
    const std::shared_ptr<Cancellation>& cancellation, bool for_summary) const {
  GAMMAD_RETURN_IF_ERROR(CheckNotForked());
  const absl::MutexLock lock(&mutex_);
  const bool wants_more = for_summary && !std::exchange(wants_all_, true) &&
                          channels_.size() < known_;
  if (channels_.empty() || wants_more ||
      resolved_.Elapsed() > absl::Seconds(2)) {
    dns_->Update();
    const absl::Status status = Refresh();
    if (channels_.empty()) return status;
    resolved_ = {};
  }
  std::vector<Connection> connections;
  connections.reserve(channels_.size());
  for (const auto& channel : channels_)
    connections.push_back({channel, cancellation, ledger_.get()});
  if (!for_summary && !options_.max_nodes &&
      connections.size() > kNodesForSamples)
    connections.resize(kNodesForSamples);
  return connections;
}

size_t Daemons::TryOthers() const {
  const absl::MutexLock lock(&mutex_);
  const size_t most = options_.max_nodes.value_or(kNodesForSamples);
  const size_t choices = (known_ + most - 1) / most;
  if (choices > 1) {
    skipped_ += most;
    Refresh().IgnoreError();  // Then the old ones stay.
  }
  return choices;
}

absl::StatusOr<v1::ListDevicesResponse> Daemons::Greet(
    const std::shared_ptr<Cancellation>& cancellation) const {
  for (size_t tried = 1;; ++tried) {
    absl::StatusOr<v1::ListDevicesResponse> answer = GreetChosen(cancellation);
    if (answer.ok()) {
      lanes_ = answer->lanes();
      own_cpu_ = addresses_.size() == 1 && addresses_.front().is_unix() &&
                 std::ranges::none_of(answer->devices(), IsHealthyGpu);
    }
    if (!absl::IsUnavailable(answer.status()) || tried >= TryOthers())
      return answer;
  }
}

absl::StatusOr<v1::ListDevicesResponse> Daemons::GreetChosen(
    const std::shared_ptr<Cancellation>& cancellation) const {
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<Connection> connections,
                          Connections(cancellation));
  if (connections.size() == 1) return connections.front().Greet();
  const auto answered = std::make_shared<Cancellation>();
  const auto give_up = std::make_shared<const std::function<void()>>(
      [answered] { answered->Cancel(); });
  if (cancellation) cancellation->Watch(give_up);
  std::vector<absl::StatusOr<v1::ListDevicesResponse>> answers(
      connections.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (size_t i = 0; i < answers.size(); ++i) {
      threads.emplace_back([&, i] {
        answers[i] = Connection{connections[i].channel, answered}.Greet();
        if (answers[i].ok()) answered->Cancel();
      });
    }
  }
  return std::ranges::min(answers, {}, [](const auto& answer) {
    return std::pair(!answer.ok(), !absl::IsUnauthenticated(answer.status()));
  });
}

bool Daemons::FallBack(const absl::Status& failure) const {
  if (!MayFallBack(failure)) return false;
  fell_back_ = true;
  return true;
}

std::string Daemons::FellBackFrom() const {
  return fell_back_ && named_ ? OneLine(ToString(addresses_)) : "";
}

absl::Status Daemons::Explain(const absl::Status& failure) const {
  if (!absl::IsUnavailable(failure) && !absl::IsUnimplemented(failure))
    return failure;
  const Address& first = addresses_.front();
  return absl::UnavailableError(OneLine(absl::StrCat(
      "no daemon answers at ", ToString(addresses_), ". Start one with `gammad",
      first == Address::Default() ? "" : " --listen " + first.ToString(),
      "`, or name another with --server or GAMMAD_SERVER. ",
      first.is_unix() ? ""
                      : "If one is running, check that both sides agree on "
                        "TLS: --ca, --cert and --key. ",
      "(", failure.message(), ")")));
}

}  // namespace gammad
