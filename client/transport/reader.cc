#include "client/transport/reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/daemons/retry.h"
#include "client/resolve.h"
#include "common/never_freed.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

// Up to this, a single message is quicker than making a ring.
constexpr uint64_t kSmallBytes = 1 << 20;

class ResumingReader final : public BatchReader {
 public:
  ResumingReader(std::shared_ptr<const Daemons> daemons,
                 std::shared_ptr<Cancellation> cancellation,
                 PendingWork pending)
      : daemons_(std::move(daemons)),
        cancellation_(std::move(cancellation)),
        spec_(pending.work.spec()),
        rest_(std::move(pending)),
        retry_(daemons_->options(), cancellation_),
        gpus_(daemons_->ledger()) {
    // The daemon would wait for a first element, so any valid scalar stands in.
    for (size_t k = 0; spec_.count == 0 && k < kMostOperands; ++k) {
      if (!rest_.work.operands[k].is_array()) continue;
      rest_.work.operands[k] = {
          InfoOf(rest_.work.distribution).slots[k].examples[0]};
      rest_.arrays[k] = nullptr;
    }
    // They must go together, too.
    for (size_t k = 0; k < kMostOperands && !CheckOutput(rest_.work).ok(); ++k)
      rest_.work.operands[k] = {
          InfoOf(rest_.work.distribution).slots[k].examples[0]};
  }

  // In a forked child the call and its threads are the parent's, and ending
  // them would hang.
  ~ResumingReader() override {
    if (!CheckNotForked().ok()) NeverFreed(transfer_.release());
  }

  absl::Status Start() {
    while (true) {
      const absl::Status status = TryToStart();
      if (GiveUpBroadcasts(status)) continue;
      if (status.ok() && !rest_.resumed) retry_.Reset();
      GAMMAD_RETURN_IF_ERROR(status.ok() ? status : retry_.Pause(status));
      if (status.ok()) return absl::OkStatus();
    }
  }

  const Spec& spec() const override { return spec_; }
  Transport transport() const override { return transport_; }

  absl::StatusOr<std::optional<Batch>> Next() override {
    GAMMAD_RETURN_IF_ERROR(CheckNotForked());
    while (held_.count == 0 && transfer_ != nullptr) {
      result_ = Receive();
      if (result_.ok() && transfer_ == nullptr)
        result_ = daemons_->ledger().Settle(daemons_, cancellation_);
      result_ = gpus_.Conclude(result_);
      if (!result_.ok()) transfer_.reset();
    }
    if (!result_.ok()) return result_;
    if (held_.count == 0) return std::nullopt;
    Batch batch = held_;
    if (rest_.options.batch != 0)
      batch.count = std::min(batch.count, rest_.options.batch);
    batch.data = batch.data.first(batch.count * SampleBytes(rest_.work));
    held_.offset += batch.count;
    held_.count -= batch.count;
    held_.data = held_.data.subspan(batch.data.size());
    return batch;
  }

 private:
  // After a refusal, elements go one by one and are checked here. So the error
  // names the caller's own index, and a daemon that knows no broadcast serves.
  bool GiveUpBroadcasts(const absl::Status& failure) {
    return absl::IsInvalidArgument(failure) &&
           std::exchange(rest_.broadcasts, nullptr) != nullptr;
  }

  absl::Status TryToStart() {
    if (IsTooWideForADaemon(rest_.work)) {
      GAMMAD_RETURN_IF_ERROR(MayStayHere(
          rest_.work, rest_.devices.empty() && !rest_.options.device &&
                          rest_.options.transport == Transport::kAuto));
      transport_ = Transport::kInProcess;
      transfer_ = StartLocalTransfer(rest_);
      return absl::OkStatus();
    }
    GAMMAD_ASSIGN_OR_RETURN(const std::vector<Connection> daemons,
                            daemons_->Connections(cancellation_));
    const Transport wanted = rest_.options.device ? Transport::kDeviceMemory
                                                  : rest_.options.transport;
    const bool ring_pays =
        daemons.size() == 1 && BytesOf(rest_.work) > kSmallBytes;
    if (wanted == Transport::kAuto ? ring_pays : wanted != Transport::kGrpc) {
      transport_ =
          wanted == Transport::kAuto ? Transport::kSharedMemory : wanted;
      absl::Status status = StartRing(daemons);
      if (status.ok() || absl::IsAborted(status) || wanted != Transport::kAuto)
        return status;
    }
    transport_ = Transport::kGrpc;
    connection_ =
        daemons.size() == 1 ? std::optional(daemons.front()) : std::nullopt;
    if (connection_) {
      const absl::Status offered = connection_->Offer(rest_.work);
      // The call itself finds that a daemon is gone, and falls back.
      if (!absl::IsUnavailable(offered)) GAMMAD_RETURN_IF_ERROR(offered);
    }
    transfer_ = connection_ ? StartGrpcTransfer(*connection_, rest_)
                            : StartSpreadTransfer(daemons_, cancellation_,
                                                  gpus_, rest_);
    return absl::OkStatus();
  }

  // With whichever daemon is on this node.
  absl::Status StartRing(const std::vector<Connection>& daemons) {
    absl::Status failure;
    for (const Connection& node : daemons) {
      const absl::Status offered = node.Offer(rest_.work);
      absl::StatusOr<std::unique_ptr<Transfer>> ring =
          offered.ok() ? StartRingTransfer(node, rest_) : offered;
      if (ring.ok()) {
        connection_ = node;
        transfer_ = *std::move(ring);
        return absl::OkStatus();
      }
      if (absl::IsAborted(ring.status())) return ring.status();
      if (!Retry::MayPass(failure)) failure = ring.status();
    }
    return failure;
  }

  // Several daemons are each asked after each piece.
  absl::Status CheckServingGpus() const {
    return connection_ ? gpus_.Check(*connection_) : absl::OkStatus();
  }

  // The request has not ended well until its daemon has answered this, unless
  // the caller has chosen to do without a daemon that is gone.
  absl::Status AwaitLastCheck() {
    while (true) {
      const absl::Status status = CheckServingGpus();
      if (absl::IsUnavailable(status)) {
        daemons_->ledger().Doubt(connection_->address());
        GAMMAD_RETURN_IF_ERROR(gpus_.Conclude(absl::OkStatus()));
      }
      if (status.ok() || daemons_->MayFallBack(status)) return absl::OkStatus();
      GAMMAD_RETURN_IF_ERROR(retry_.Pause(status));
    }
  }

  absl::Status Receive() {
    GAMMAD_RETURN_IF_ERROR(retry_.CheckCancelled());
    const Stopwatch waiting;
    absl::StatusOr<std::optional<Batch>> next = transfer_->Next();
    if (next.ok() && next->has_value()) return Accept(**std::move(next));
    std::unique_ptr<Transfer> ended = std::move(transfer_);
    if (absl::IsDataLoss(next.status())) return next.status();
    // An empty request still reports a refusal.
    if (rest_.work.count == 0 && (next.ok() || spec_.count != 0)) {
      // A ring's call ends while its last slots are still being read. A daemon
      // that is stopping stays to answer for as long as the ring is held.
      // In a very short request, its word at the call's end is as new as any.
      const bool watched =
          next.ok() && !rest_.resumed &&
          (transport_ == Transport::kGrpc ||
           (connection_ && age_.Elapsed() < absl::Milliseconds(10)));
      return watched ? absl::OkStatus() : AwaitLastCheck();
    }
    ended.reset();
    if (next.ok())
      return absl::DataLossError("the daemon ended the stream early");
    if (GiveUpBroadcasts(next.status())) return Start();
    rest_.resumed = true;
    if (absl::IsUnavailable(next.status())) {
      if (connection_) daemons_->ledger().Doubt(connection_->address());
      daemons_->TryOthers();
    }
    GAMMAD_RETURN_IF_ERROR(gpus_.Conclude(absl::OkStatus()));
    // If the daemon cannot say now, it is asked again at the end.
    if (!Retry::IsSilence(next.status())) {
      if (absl::Status sound = CheckServingGpus(); absl::IsDataLoss(sound))
        return sound;
    }
    if (rest_.options.transport == Transport::kAuto && !rest_.options.device &&
        daemons_->FallBack(next.status())) {
      transport_ = Transport::kInProcess;
      transfer_ = StartLocalTransfer(rest_);
      return absl::OkStatus();
    }
    GAMMAD_RETURN_IF_ERROR(retry_.Pause(next.status(), waiting.Elapsed()));
    return Start();
  }

  absl::Status Accept(Batch batch) {
    Work& rest = rest_.work;
    if (batch.offset != rest.offset || batch.count > rest.count ||
        batch.data.size() != batch.count * SampleBytes(rest_.work)) {
      return absl::DataLossError(absl::StrCat(
          "the daemon sent a wrong batch in place of that at ", rest.offset));
    }
    rest.offset += batch.count;
    rest.count -= batch.count;
    if (connection_) gpus_.Add(connection_->address(), batch.devices);
    retry_.Reset();
    held_ = std::move(batch);
    return absl::OkStatus();
  }

  const std::shared_ptr<const Daemons> daemons_;
  const std::shared_ptr<Cancellation> cancellation_;
  std::optional<Connection> connection_;  // Unless several serve.
  const Spec spec_;
  const Stopwatch age_;
  PendingWork rest_;
  Retry retry_;
  ServingGpus gpus_;
  Transport transport_ = Transport::kGrpc;
  std::unique_ptr<Transfer> transfer_;  // Null after the end.
  Batch held_;                          // Has come, and not been handed out.
  absl::Status result_;
};

absl::Status Check(const SampleOptions& options) {
  if (options.transport == Transport::kInProcess)
    return absl::InvalidArgumentError(
        "Transport::kInProcess cannot be asked for");
  const bool to_device = options.transport == Transport::kDeviceMemory;
  if (options.device ? !to_device && options.transport != Transport::kAuto
                     : to_device) {
    return absl::InvalidArgumentError(
        "a device target and Transport::kDeviceMemory go together");
  }
  if (options.device && options.device->uuid.empty())
    return absl::InvalidArgumentError("the device target has no UUID");
  if (options.device && options.device->uuid.size() > 1024)
    return absl::InvalidArgumentError("the device target's UUID is too long");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<BatchReader>> OpenReader(
    std::shared_ptr<const Daemons> daemons,
    std::shared_ptr<Cancellation> cancellation, PendingWork pending) {
  GAMMAD_RETURN_IF_ERROR(Check(pending.options));
  GAMMAD_RETURN_IF_ERROR(daemons->ledger().Glance());
  auto reader = std::make_unique<ResumingReader>(
      std::move(daemons), std::move(cancellation), std::move(pending));
  GAMMAD_RETURN_IF_ERROR(reader->Start());
  return reader;
}

}  // namespace gammad
