// The C++ client of gammad.
//
//   auto client = gammad::Client::Connect();
//   auto result = client->Moments({.shape = 2.5, .rate = 3, .count = 1000000});
//
// A call that loses its daemon waits for it to come back, and goes on from
// where it was with the same bits.
#ifndef GAMMAD_INCLUDE_GAMMAD_CLIENT_H_
#define GAMMAD_INCLUDE_GAMMAD_CLIENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gammad/cancellation.h"
#include "gammad/device_target.h"
#include "gammad/request.h"
#include "gammad/results.h"

namespace gammad {

struct ClientOptions {
  // Addresses with commas between them. Empty means GAMMAD_SERVER, or else the
  // user's default socket. Requests are spread over several, and over those of
  // a DNS name that has several.
  std::string server = {};
  // How long a call goes on trying without making progress.
  absl::Duration retry_for = absl::Seconds(60);

  // Files, which are read again when they change. An empty one means GAMMAD_CA,
  // GAMMAD_CERT, GAMMAD_KEY or GAMMAD_TOKEN_FILE. With a CA, TCP uses TLS.
  std::string ca_file = {};
  std::string certificate_file = {};
  std::string key_file = {};
  std::string token_file = {};

  // Obeys http_proxy and its kin. GAMMAD_USE_PROXY=1 does the same.
  bool use_proxy = false;

  // Computes in this process, with the same bits, whenever no daemon answers.
  // GAMMAD_FALLBACK=1 does the same.
  bool fallback = false;

  // Of more daemons than this, each client keeps to a random choice. Empty
  // means all of them for a summary, and 16 for samples.
  std::optional<int> max_nodes = std::nullopt;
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
  double load = 0;     // From 0 to 1, over the last few seconds.
  std::string driver;  // Such as "CUDA 12.4". Empty for the CPU.
};

struct NodeReport {
  std::vector<DeviceReport> devices;
  bool degraded = false;  // A GPU is present but quarantined.
  std::string version;
  uint64_t memory_used = 0;  // In bytes, by the calls and rings of all clients.
  uint64_t memory_budget = 0;
  // It has a healthy device and room for a connection, and is not stopping.
  bool serving = false;
};

enum class Transport {
  kAuto,          // Shared memory where it works and pays, else gRPC.
  kGrpc,          // From anywhere.
  kSharedMemory,  // From the daemon's node only.
  kDeviceMemory,  // The same. Chosen by SampleOptions::device.
  kInProcess,     // Chosen by ClientOptions::fallback.
};

struct Batch {
  uint64_t offset = 0;
  uint64_t count = 0;
  // Little-endian, and aligned for the dtype. With Transport::kDeviceMemory it
  // is an address in the caller's GPU context, which the host cannot read.
  std::span<const std::byte> data;
  std::set<std::string> devices;  // Those that made it.
};

// A request's batches, in order. For one thread at a time. Destroying it
// cancels the call.
class BatchReader {
 public:
  virtual ~BatchReader() = default;

  // The request, with its seed.
  virtual const Spec& spec() const = 0;

  // The way that batches come. Never kAuto.
  virtual Transport transport() const = 0;

  // The next batch, or nothing after the last. Calling this gives the batch
  // before back to the daemon, so a GPU must have finished reading that one.
  // DATA_LOSS casts doubt on the earlier batches too, so read to the end.
  virtual absl::StatusOr<std::optional<Batch>> Next() = 0;
};

struct SampleOptions {
  uint64_t batch = 0;  // The most samples in one. 0 leaves it to the daemon.
  Transport transport = Transport::kAuto;
  Parameters parameters = {};
  // Has the batches made in this GPU's memory, by that GPU. Losing it is an
  // error.
  std::optional<DeviceTarget> device = std::nullopt;
};

class Daemons;

// Thread-safe, and cheap to copy: copies share a connection.
class Client {
 public:
  // UNAVAILABLE if no daemon answers. It waits for one that may be restarting,
  // as docs/faults.md describes. After it, a forked child can make only the
  // draws that stay in its process.
  static absl::StatusOr<Client> Connect(
      const ClientOptions& options = {},
      std::shared_ptr<Cancellation> cancellation = nullptr);

  // A copy whose calls and readers end with CANCELLED once that is cancelled.
  Client With(std::shared_ptr<Cancellation> cancellation) const;

  // The addresses that the options or GAMMAD_SERVER named, once this client has
  // fallen back to its own process because none served. Otherwise empty.
  std::string FellBackFrom() const;

  // Of several daemons, the first to answer.
  absl::StatusOr<NodeReport> ListDevices() const;

  // Fills doubles or floats, which set the request's count and dtype. Returns
  // the request with its seed.
  template <typename T>
  absl::StatusOr<Spec> Fill(Request request, std::span<T> out,
                            const Parameters& parameters = {}) const {
    static_assert(std::is_same_v<T, double> || std::is_same_v<T, float>);
    request.count = out.size();
    request.dtype = std::is_same_v<T, double> ? Dtype::kF64 : Dtype::kF32;
    return FillBytes(request, out.data(), parameters);
  }

  // The same for any dtype. `out` is aligned for it, and has room for the
  // count.
  absl::StatusOr<Spec> FillBytes(const Request& request, void* out,
                                 const Parameters& parameters = {}) const;

  absl::StatusOr<std::unique_ptr<BatchReader>> Sample(
      const Request& request, const SampleOptions& options = {}) const;

  absl::StatusOr<MomentsResult> Moments(const Request& request,
                                        const Progress& progress = {}) const;

  // Counts on the devices, between 2 to 4,097 increasing edges. With none, it
  // takes 32 bins of about equal probability.
  absl::StatusOr<HistogramResult> Histogram(
      const Request& request, std::vector<double> edges = {},
      const Progress& progress = {}) const;

 private:
  friend class DaemonCalls;

  Client() = default;

  std::shared_ptr<const Daemons> daemons_;
  std::shared_ptr<Cancellation> cancellation_;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_CLIENT_H_
