#include "client/transport/reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace gammad {
namespace {

// Up to this, a single message is quicker than making a ring.
constexpr uint64_t kSmallBytes = 1 << 20;

class ResumingReader final : public BatchReader {
 public:
  ResumingReader(std::shared_ptr<const Connection> connection, Order order)
      : connection_(std::move(connection)),
        spec_(order.spec),
        rest_(std::move(order)),
        retry_(connection_->NewRetry()) {}

  absl::Status Start() {
    const SampleOptions& options = rest_.options;
    transport_ = options.device ? Transport::kDeviceMemory : options.transport;
    const bool automatic = transport_ == Transport::kAuto;
    if (automatic) {
      transport_ = rest_.spec.count * SizeOf(spec_.dtype) > kSmallBytes
                       ? Transport::kSharedMemory
                       : Transport::kGrpc;
    }
    // The daemon would wait for a first element.
    if (spec_.count == 0) rest_.options.parameters = {};
    while (transport_ != Transport::kGrpc) {
      absl::StatusOr<std::unique_ptr<Attempt>> ring =
          StartRingAttempt(*connection_, rest_);
      if (ring.ok()) {
        attempt_ = *std::move(ring);
        if (!rest_.resumed) retry_.Reset();
        return absl::OkStatus();
      }
      if (automatic) break;
      GAMMAD_RETURN_IF_ERROR(retry_.Pause(ring.status()));
    }
    transport_ = Transport::kGrpc;
    attempt_ = StartGrpcAttempt(*connection_, rest_);
    return absl::OkStatus();
  }

  const Spec& spec() const override { return spec_; }
  Transport transport() const override { return transport_; }

  absl::StatusOr<std::optional<Batch>> Next() override {
    while (held_.count == 0 && attempt_ != nullptr) {
      result_ = Receive();
      if (!result_.ok()) attempt_.reset();
    }
    if (!result_.ok()) return result_;
    if (held_.count == 0) return std::nullopt;
    Batch batch = held_;
    if (rest_.options.batch != 0)
      batch.count = std::min(batch.count, rest_.options.batch);
    batch.data = batch.data.first(batch.count * SizeOf(spec_.dtype));
    held_.offset += batch.count;
    held_.count -= batch.count;
    held_.data = held_.data.subspan(batch.data.size());
    return batch;
  }

 private:
  absl::Status Receive() {
    absl::StatusOr<std::optional<Batch>> next = attempt_->Next();
    if (next.ok() && next->has_value()) return Accept(**std::move(next));
    attempt_.reset();
    if (absl::IsDataLoss(next.status())) return next.status();
    // An empty request still reports a refusal.
    if (rest_.spec.count == 0 && (next.ok() || spec_.count != 0)) {
      // A ring's call ends while its last slots are still being read.
      const bool watched =
          next.ok() && !rest_.resumed && transport_ == Transport::kGrpc;
      return watched ? absl::OkStatus()
                     : connection_->CheckMakers(makers_, age_);
    }
    if (next.ok())
      return absl::DataLossError("the daemon ended the stream early");
    rest_.resumed = true;
    GAMMAD_RETURN_IF_ERROR(connection_->CheckMakers(makers_, age_));
    GAMMAD_RETURN_IF_ERROR(retry_.Pause(next.status()));
    return Start();
  }

  absl::Status Accept(Batch batch) {
    Spec& rest = rest_.spec;
    if (batch.offset != rest.offset || batch.count > rest.count ||
        batch.data.size() != batch.count * SizeOf(spec_.dtype)) {
      return absl::DataLossError(absl::StrCat(
          "the daemon sent a wrong batch in place of that at ", rest.offset));
    }
    rest.offset += batch.count;
    rest.count -= batch.count;
    makers_.insert(batch.devices.begin(), batch.devices.end());
    retry_.Reset();
    held_ = std::move(batch);
    return absl::OkStatus();
  }

  const std::shared_ptr<const Connection> connection_;
  const Spec spec_;
  Order rest_;
  Retry retry_;
  const Stopwatch age_;
  std::set<std::string> makers_;
  Transport transport_ = Transport::kGrpc;
  std::unique_ptr<Attempt> attempt_;  // Null after the end.
  Batch held_;                        // Has come, and not been handed out.
  absl::Status result_;
};

absl::Status Check(const SampleOptions& options) {
  const bool to_device = options.transport == Transport::kDeviceMemory;
  if (options.device ? !to_device && options.transport != Transport::kAuto
                     : to_device) {
    return absl::InvalidArgumentError(
        "a device target and Transport::kDeviceMemory go together");
  }
  if (options.device && options.device->uuid.empty())
    return absl::InvalidArgumentError("the device target has no UUID");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<BatchReader>> OpenReader(
    std::shared_ptr<const Connection> connection, Order order) {
  GAMMAD_RETURN_IF_ERROR(Check(order.options));
  auto reader =
      std::make_unique<ResumingReader>(std::move(connection), std::move(order));
  GAMMAD_RETURN_IF_ERROR(reader->Start());
  return reader;
}

}  // namespace gammad
