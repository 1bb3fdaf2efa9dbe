#include "server/logging.h"

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "common/never_freed.h"
#include "common/one_line.h"
#include "google/protobuf/stubs/common.h"
#include "grpc/support/log.h"
#include "grpcpp/version_info.h"
#include "nlohmann/json.hpp"
#include "server/rpc/access_log.h"
#include "spdlog/pattern_formatter.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

// gRPC and Protobuf each gave up a logger of their own for Abseil's.
#define GAMMAD_GRPC_HAS_LOGGER \
  (GRPC_CPP_VERSION_MAJOR == 1 && GRPC_CPP_VERSION_MINOR < 65)
#define GAMMAD_PROTOBUF_HAS_LOGGER (GOOGLE_PROTOBUF_VERSION < 4022000)

#if GAMMAD_PROTOBUF_HAS_LOGGER
#include "google/protobuf/stubs/logging.h"
#endif
#if !GAMMAD_GRPC_HAS_LOGGER || !GAMMAD_PROTOBUF_HAS_LOGGER
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink_registry.h"
#endif

namespace gammad {
namespace {

std::string AsJson(absl::string_view text) {
  return nlohmann::json(std::string(text))
      .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

// A line's message, escaped so that whatever it quotes stays inside it.
class EscapedMessage final : public spdlog::custom_flag_formatter {
 public:
  using Escape = std::string (*)(absl::string_view);

  explicit EscapedMessage(Escape escape) : escape_(escape) {}

  void format(const spdlog::details::log_msg& message, const std::tm&,
              spdlog::memory_buf_t& out) override {
    const std::string text =
        escape_({message.payload.data(), message.payload.size()});
    out.append(text.data(), text.data() + text.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(escape_);
  }

 private:
  Escape escape_;
};

// gRPC quotes a header that it cannot parse, which may be a token.
void LogForGrpc(spdlog::level::level_enum level, absl::string_view text) {
  const size_t header = absl::AsciiStrToLower(text).find("authorization");
  const std::string line = "gRPC: " + absl::CHexEscape(text.substr(
                                          0, std::min<size_t>(header, 1000)));
  // So it reports a certificate that it refuses, as often as anyone sends one.
  if (absl::StrContains(text, "Handshake failed with")) return LogRefusal(line);
  spdlog::log(level, "{}", line);
}

// It reports clients' malformed messages, which they hear of themselves.
void LogForProtobuf(absl::string_view text) {
  spdlog::debug("Protobuf: {}", absl::CHexEscape(text));
}

#if !GAMMAD_GRPC_HAS_LOGGER || !GAMMAD_PROTOBUF_HAS_LOGGER
class AbseilSink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    const absl::LogSeverity severity = entry.log_severity();
    if (severity == absl::LogSeverity::kFatal) {
      LogForGrpc(spdlog::level::critical, entry.text_message_with_prefix());
    } else if (absl::StrContains(entry.source_filename(), "google/protobuf/")) {
      LogForProtobuf(entry.text_message());
    } else {
      LogForGrpc(severity == absl::LogSeverity::kInfo ? spdlog::level::debug
                                                      : spdlog::level::warn,
                 entry.text_message());
    }
  }
};
#endif

void CaptureLibraries() {
#if GAMMAD_GRPC_HAS_LOGGER
  gpr_set_log_function([](gpr_log_func_args* record) {
    LogForGrpc(spdlog::level::warn, record->message);
  });
#endif
#if GAMMAD_PROTOBUF_HAS_LOGGER
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel, const char*, int,
         const std::string& text) { LogForProtobuf(text); });
#endif
#if !GAMMAD_GRPC_HAS_LOGGER || !GAMMAD_PROTOBUF_HAS_LOGGER
  // Abseil would otherwise write its own copy, with nothing cut.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  absl::AddLogSink(NeverFreed(new AbseilSink));
#endif
}

}  // namespace

void StartLogging(const LogOptions& options) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("gammad"));
  spdlog::set_level(spdlog::level::from_str(options.level));
  const bool json = options.format == "json";
  auto formatter = std::make_unique<spdlog::pattern_formatter>(
      json ? spdlog::pattern_time_type::utc : spdlog::pattern_time_type::local);
  formatter->add_flag<EscapedMessage>('*', json ? AsJson : OneLine);
  formatter->set_pattern(
      json
          ? R"({"time": "%Y-%m-%dT%H:%M:%S.%eZ", "level": "%l", "message": %*})"
          : "[%Y-%m-%d %H:%M:%S.%e] [%n] [%^%l%$] %*");
  spdlog::set_formatter(std::move(formatter));
  CaptureLibraries();
}

}  // namespace gammad
