// The connection between the head and one node's agent. Unlike the agents'
// standard output, no scheduler buffers or interleaves it, and unlike a signal,
// no one else can send it.
//
// Only the agent speaks. The head ends its side, or dies, to stop the node.
#ifndef GAMMAD_CLI_RUN_LINK_H_
#define GAMMAD_CLI_RUN_LINK_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/descriptor.h"

namespace gammad::launcher {

// A message's first field. The comments give the others.
inline constexpr const char* kHello = "hello";     // Password, node's identity.
inline constexpr const char* kSlurmMask = "mask";  // Its ZE_AFFINITY_MASK.
inline constexpr const char* kReady = "ready";     // The daemon's TCP address.
inline constexpr const char* kFailed = "failed";   // Why it cannot start.
inline constexpr const char* kLog = "log";         // A line for the user.

// So that a message fits in a line.
inline constexpr size_t kLongestText = 4096;

using Fields = std::vector<std::string>;

// Any bytes, as one word that needs no quoting.
std::string Encode(const Fields& fields);
// Empty if Encode did not make the text.
Fields Decode(absl::string_view text);

// Cuts what a descriptor gives into lines. Longer ones than 8 KiB are split.
class LineReader {
 public:
  // Reads once. Gives nothing after the end, or an error.
  std::optional<std::vector<std::string>> Read(int fd);

 private:
  std::string partial_;
};

// Never blocks, so that a head that is suspended cannot hold up a restart.
class Link {
 public:
  explicit Link(Descriptor socket);

  int fd() const { return socket_.get(); }

  // Drops the message if a MiB of others is still waiting.
  void Send(const Fields& message);
  bool has_unsent() const { return !unsent_.empty(); }
  void Flush();

  // Gives nothing once the other side has ended.
  std::optional<std::vector<Fields>> Receive();

 private:
  Descriptor socket_;
  LineReader reader_;
  std::string unsent_;
};

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_LINK_H_
