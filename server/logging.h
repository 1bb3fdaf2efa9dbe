#ifndef GAMMAD_SERVER_LOGGING_H_
#define GAMMAD_SERVER_LOGGING_H_

#include <string>

namespace gammad {

struct LogOptions {
  std::string format = "text";  // Or "json".
  std::string level = "info";
};

// Sends spdlog's, gRPC's and Protobuf's messages to standard error, a line
// each.
void StartLogging(const LogOptions& options);

}  // namespace gammad

#endif  // GAMMAD_SERVER_LOGGING_H_
