#include "server/logging.h"

#include <memory>

#include "absl/strings/escaping.h"
#include "google/protobuf/stubs/logging.h"
#include "grpc/support/log.h"
#include "nlohmann/json.hpp"
#include "spdlog/pattern_formatter.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

class JsonMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm&,
              spdlog::memory_buf_t& out) override {
    const std::string text =
        nlohmann::json(
            std::string(message.payload.begin(), message.payload.end()))
            .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    out.append(text.data(), text.data() + text.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<JsonMessage>();
  }
};

// gRPC quotes a header that it cannot parse, which may be a token.
void LogForGrpc(gpr_log_func_args* record) {
  const absl::string_view text = record->message;
  spdlog::warn("gRPC: {}",
               absl::CHexEscape(text.substr(
                   0, std::min<size_t>(text.find("authorization"), 1000))));
}

}  // namespace

void StartLogging(const LogOptions& options) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("gammad"));
  spdlog::set_level(spdlog::level::from_str(options.level));
  if (options.format == "json") {
    auto formatter = std::make_unique<spdlog::pattern_formatter>(
        spdlog::pattern_time_type::utc);
    formatter->add_flag<JsonMessage>('*').set_pattern(
        R"({"time": "%Y-%m-%dT%H:%M:%S.%eZ", "level": "%l", "message": %*})");
    spdlog::set_formatter(std::move(formatter));
  }
  gpr_set_log_function(LogForGrpc);
  // It reports clients' malformed messages, which they hear of themselves.
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*,
                                     int, const std::string& text) {
    spdlog::debug("Protobuf: {}", absl::CHexEscape(text));
  });
}

}  // namespace gammad
