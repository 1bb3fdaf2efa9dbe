// The C++ client of gammad.
//
//   auto client = gammad::Client::Connect();
//   auto result = client->Moments({.shape = 2.5, .rate = 3, .count =
//   1'000'000});
//
// A call that loses its daemon waits for it to come back, and goes on from
// where it was with the same bits.
#ifndef GAMMAD_CLIENT_CLIENT_H_
#define GAMMAD_CLIENT_CLIENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/request.h"
#include "kernels/moments.h"
#include "kernels/tree.h"

namespace gammad {

struct ClientOptions {
  // Addresses with commas between them; the first that answers is used. Empty
  // means GAMMAD_SERVER, or else the user's default socket.
  std::string server = {};
  // How long a call goes on trying without making progress.
  absl::Duration retry_for = absl::Seconds(60);
};

struct DeviceReport {
  std::string id;
  std::string backend;
  std::string name;
  bool healthy = false;
  std::string reason;       // Why it is quarantined.
  std::string conversions;  // To f16 and bf16: "native" or "software".
  std::string uuid;
  std::string pci_address;
};

struct NodeReport {
  std::vector<DeviceReport> devices;
  bool degraded = false;  // A GPU is present but quarantined.
  std::string version;
};

struct Batch {
  uint64_t offset = 0;
  uint64_t count = 0;
  std::span<const std::byte> data;  // Little-endian, and aligned for the dtype.
  std::string device;
};

// A request's batches, in order. For one thread at a time. Destroying it
// cancels the call.
class BatchReader {
 public:
  virtual ~BatchReader() = default;

  // The request, with its seed.
  virtual const Spec& spec() const = 0;

  // The next batch, valid until the next call, or nothing after the last.
  virtual absl::StatusOr<std::optional<Batch>> Next() = 0;
};

struct SampleOptions {
  uint64_t batch = 0;  // The most samples in one. 0 leaves it to the daemon.
};

struct MomentsResult {
  Spec spec;
  gammad::Moments moments;
  MomentsState state;  // Merges with that of a neighbouring range.
  std::set<std::string> devices;
};

// Hears how many samples are done, a few times a second. False cancels the
// call.
using Progress = std::function<bool(uint64_t done)>;

class Connection;

// Thread-safe, and cheap to copy: copies share a connection.
class Client {
 public:
  // Fails at once, with UNAVAILABLE, if no daemon answers.
  static absl::StatusOr<Client> Connect(const ClientOptions& options = {});

  absl::StatusOr<NodeReport> ListDevices() const;

  absl::StatusOr<std::unique_ptr<BatchReader>> Sample(
      const Request& request, const SampleOptions& options = {}) const;

  absl::StatusOr<MomentsResult> Moments(const Request& request,
                                        const Progress& progress = {}) const;

 private:
  explicit Client(std::shared_ptr<const Connection> connection);

  std::shared_ptr<const Connection> connection_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_CLIENT_H_
