// Batches that lie in host or device memory which the daemon shares.

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/daemons/retry.h"
#include "client/transport/import.h"
#include "client/transport/transfer.h"
#include "common/descriptor_socket.h"
#include "common/mapping.h"

namespace gammad {
namespace {

absl::StatusOr<Descriptor> Reach(const Connection& connection) {
  // A container may share the socket's folder, and not the daemon's abstract
  // names.
  if (const auto path = connection.address().DescriptorPath()) {
    if (auto socket = ConnectForDescriptors(*path); socket.ok()) return socket;
  }
  GAMMAD_ASSIGN_OR_RETURN(const auto node, connection.Greet());
  if (node.descriptor_socket().starts_with('@')) {
    if (auto socket = ConnectForDescriptors(node.descriptor_socket());
        socket.ok())
      return socket;
  }
  GAMMAD_ASSIGN_OR_RETURN(const auto now, connection.Greet());
  if (now.descriptor_socket() != node.descriptor_socket())
    return absl::UnavailableError("the daemon has restarted");
  return absl::FailedPreconditionError(
      absl::StrCat("the daemon at ", connection.address().ToString(),
                   " cannot share memory with this process: it is on another "
                   "node, or in another container"));
}

class RingTransfer final : public Transfer {
 public:
  RingTransfer(const Connection& connection, PendingWork pending,
               std::unique_ptr<MappedRing> ring)
      : connection_(connection),
        pending_(std::move(pending)),
        ring_(std::move(ring)),
        call_(connection, pending_.tag, [&](grpc::ClientContext* context) {
          context->set_initial_metadata_corked(true);  // Until the setup.
          return connection.stub().OpenRing(context);
        }) {}

  ~RingTransfer() override {
    if (ended_well_ && layout_.reusable())
      connection_.channel->spare_rings().Keep(std::move(ring_));
  }

  absl::Status SetUp() {
    const SampleOptions& options = pending_.options;
    v1::OpenRingRequest request;
    v1::RingSetup& setup = *request.mutable_setup();
    *setup.mutable_spec() = pending_.ToMessage();
    setup.set_batch(options.batch);
    setup.set_lease(ring_->lease);
    if (options.device) setup.set_device_uuid(options.device->uuid);
    WriteArrayNames(travelling_, setup);
    call_->Write(request);
    GAMMAD_ASSIGN_OR_RETURN(const bool answered, call_.Read());
    layout_ = call_.response().shape();
    const uint64_t capacity = layout_.slots() * layout_.slot_samples();
    const size_t array_bytes =
        capacity * array_count_ * pending_.work.elements() * sizeof(double);
    if (answered && !layout_.reused())
      GAMMAD_RETURN_IF_ERROR(MapNewMemory(array_bytes));
    if (!answered || capacity == 0 ||
        capacity * SampleBytes(pending_.work) > ring_->sample_bytes ||
        array_bytes > ring_->array_bytes)
      return Misfit();
    if (array_count_ == 0) granted_ = layout_.slots();
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Batch>> Next() override {
    GAMMAD_RETURN_IF_ERROR(GrantFreeSlots());
    GAMMAD_ASSIGN_OR_RETURN(const bool more, SamplesIn(taken_) == 0
                                                 ? call_.Finish()
                                                 : call_.Read());
    ended_well_ = !more;
    if (!more) return std::nullopt;
    const v1::OpenRingResponse& response = call_.response();
    if (response.filled() != taken_ + 1)
      return absl::DataLossError("the daemon skipped a slot of the ring");
    const uint64_t slot = taken_++;
    if (response.time_micros() != 0)
      GAMMAD_RETURN_IF_ERROR(Enter(slot, response));
    const size_t size = SampleBytes(pending_.work);
    return Batch{
        pending_.work.offset + slot * layout_.slot_samples(),
        SamplesIn(slot),
        {ring_->samples.get() + PlaceOf(slot) * size, SamplesIn(slot) * size},
        {response.devices().begin(), response.devices().end()}};
  }

 private:
  static absl::Status Misfit() {
    return absl::InternalError(
        "the daemon sent a ring that does not fit the request");
  }

  absl::Status MapNewMemory(size_t array_bytes) {
    GAMMAD_ASSIGN_OR_RETURN(const LeaseMessage message,
                            ReceiveLeaseMessage(ring_->socket.get()));
    if (message.descriptors.size() != (array_count_ == 0 ? 1 : 2))
      return Misfit();
    const int fd = message.descriptors.front().get();
    const std::optional<DeviceTarget>& device = pending_.options.device;
    GAMMAD_ASSIGN_OR_RETURN(ring_->samples,
                            device ? Import(*device, fd, layout_.bytes())
                                   : Map(fd, layout_.bytes(), PROT_READ));
    ring_->sample_bytes = layout_.bytes();
    if (array_count_ == 0) return absl::OkStatus();
    GAMMAD_ASSIGN_OR_RETURN(ring_->arrays,
                            Map(message.descriptors.back().get(), array_bytes,
                                PROT_READ | PROT_WRITE));
    ring_->array_bytes = array_bytes;
    return absl::OkStatus();
  }

  uint64_t PlaceOf(uint64_t slot) const {
    return slot % layout_.slots() * layout_.slot_samples();
  }

  uint64_t SamplesIn(uint64_t slot) const {
    return std::min(
        layout_.slot_samples(),
        pending_.work.count -
            std::min(pending_.work.count, slot * layout_.slot_samples()));
  }

  double* ArrayIn(uint64_t slot, size_t operand) const {
    const Work& work = travelling_;
    return reinterpret_cast<double*>(ring_->arrays.get()) +
           (PlaceOf(slot) * array_count_ +
            work.ArraysBefore(operand) * layout_.slot_samples()) *
               work.elements();
  }

  absl::Status WriteArrays(uint64_t slot) {
    if (array_count_ == 0) return absl::OkStatus();
    return pending_.FetchTravelling(
        pending_.work.offset + slot * layout_.slot_samples(), SamplesIn(slot),
        [&](size_t k) { return ArrayIn(slot, k); });
  }

  std::shared_ptr<const Witness> WitnessAt(uint64_t slot,
                                           uint64_t start) const {
    if (pending_.options.device) return nullptr;
    const Work& work = pending_.work;
    cpu::Arrays arrays = {};
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (travelling_.operands[k].is_array())
        arrays[k] = ArrayIn(slot, k) + start * work.elements();
    }
    const uint64_t count = SamplesIn(slot) - start;
    return pending_
        .FirstOf(work.offset + slot * layout_.slot_samples() + start, count,
                 arrays)
        .WitnessOf(
            {ring_->samples.get() + (PlaceOf(slot) + start) * SampleBytes(work),
             count * SampleBytes(work)});
  }

  absl::Status Enter(uint64_t slot, const v1::OpenRingResponse& response) {
    for (int i = 0; i < response.devices_size(); ++i) {
      if (i >= response.starts_size() || response.starts(i) >= SamplesIn(slot))
        return absl::DataLossError("the daemon misreported a slot of the ring");
      connection_.ledger->Add(connection_.channel, response.devices(i),
                              response.time_micros(),
                              WitnessAt(slot, response.starts(i)));
    }
    return absl::OkStatus();
  }

  absl::Status GrantFreeSlots() {
    while (granted_ < taken_ + layout_.slots() && SamplesIn(granted_) != 0) {
      GAMMAD_RETURN_IF_ERROR(WriteArrays(granted_));
      v1::OpenRingRequest request;
      request.set_granted(++granted_);
      // If this fails, a read tells why.
      call_->Write(request);
    }
    return absl::OkStatus();
  }

  const Connection connection_;
  const PendingWork pending_;
  const Work travelling_ = pending_.Travelling();
  std::unique_ptr<MappedRing> ring_;  // Given up after the call has ended.
  OpenCall<grpc::ClientReaderWriter<v1::OpenRingRequest, v1::OpenRingResponse>,
           v1::OpenRingResponse>
      call_;
  v1::RingShape layout_;
  const size_t array_count_ = travelling_.ArrayCount();
  uint64_t granted_ = 0;
  uint64_t taken_ = 0;
  bool ended_well_ = false;
};

// A cancellation must end the waits on a lease's socket too, for as long as the
// result lives.
auto HangUpOnCancel(const Connection& connection, const Descriptor& socket) {
  auto hang_up = std::make_shared<const std::function<void()>>(
      [copy = std::make_shared<Descriptor>(
           fcntl(socket.get(), F_DUPFD_CLOEXEC, 0))] {
        shutdown(copy->get(), SHUT_RD);
      });
  if (connection.cancellation) connection.cancellation->Watch(hang_up);
  return hang_up;
}

absl::StatusOr<std::unique_ptr<MappedRing>> NewLease(
    const Connection& connection) {
  GAMMAD_ASSIGN_OR_RETURN(Descriptor socket, Reach(connection));
  const auto hang_up = HangUpOnCancel(connection, socket);
  GAMMAD_ASSIGN_OR_RETURN(LeaseMessage greeting,
                          ReceiveLeaseMessage(socket.get()));
  return std::make_unique<MappedRing>(std::move(socket),
                                      std::move(greeting.lease));
}

absl::StatusOr<std::unique_ptr<Transfer>> StartOn(
    const Connection& connection, const PendingWork& pending,
    std::unique_ptr<MappedRing> ring) {
  const auto hang_up = HangUpOnCancel(connection, ring->socket);
  auto transfer =
      std::make_unique<RingTransfer>(connection, pending, std::move(ring));
  GAMMAD_RETURN_IF_ERROR(transfer->SetUp());
  return transfer;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Transfer>> StartRingTransfer(
    const Connection& connection, const PendingWork& pending) {
  if (auto spare = pending.options.device
                       ? nullptr
                       : connection.channel->spare_rings().Take(
                             pending.Travelling().ArrayCount() != 0)) {
    // Its daemon may have gone, or have no room for a larger ring beside it.
    auto transfer = StartOn(connection, pending, std::move(spare));
    if (transfer.ok() || Retry::IsSilence(transfer.status())) return transfer;
  }
  GAMMAD_ASSIGN_OR_RETURN(auto ring, NewLease(connection));
  return StartOn(connection, pending, std::move(ring));
}

}  // namespace gammad
