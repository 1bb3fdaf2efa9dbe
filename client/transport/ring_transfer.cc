// Batches that lie in host or device memory which the daemon shares.

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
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
               Descriptor lease)
      : connection_(connection),
        pending_(std::move(pending)),
        lease_(std::move(lease)),
        call_(connection, pending_.tag, [&](grpc::ClientContext* context) {
          return connection.stub().OpenRing(context);
        }) {}

  absl::Status SetUp(const std::string& lease_name) {
    const SampleOptions& options = pending_.options;
    v1::OpenRingRequest request;
    v1::RingSetup& setup = *request.mutable_setup();
    *setup.mutable_spec() = pending_.ToMessage();
    setup.set_batch(options.batch);
    setup.set_lease(lease_name);
    if (options.device) setup.set_device_uuid(options.device->uuid);
    WriteArrayNames(pending_.work, setup);
    call_->Write(request);
    GAMMAD_ASSIGN_OR_RETURN(const bool answered, call_.Read());
    layout_ = call_.response().shape();
    GAMMAD_ASSIGN_OR_RETURN(const LeaseMessage ring,
                            ReceiveLeaseMessage(lease_.get()));
    const uint64_t capacity = layout_.slots() * layout_.slot_samples();
    if (!answered || capacity == 0 ||
        capacity * SampleBytes(pending_.work) > layout_.bytes() ||
        ring.descriptors.size() != (array_count_ == 0 ? 1 : 2)) {
      return absl::InternalError(
          "the daemon sent a ring that does not fit the request");
    }
    const int fd = ring.descriptors.front().get();
    GAMMAD_ASSIGN_OR_RETURN(
        samples_, options.device ? Import(*options.device, fd, layout_.bytes())
                                 : Map(fd, layout_.bytes(), PROT_READ));
    if (array_count_ == 0) {
      granted_ = layout_.slots();
    } else {
      GAMMAD_ASSIGN_OR_RETURN(
          arrays_, Map(ring.descriptors.back().get(),
                       capacity * array_count_ * pending_.work.elements() *
                           sizeof(double),
                       PROT_READ | PROT_WRITE));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Batch>> Next() override {
    GAMMAD_RETURN_IF_ERROR(GrantFreeSlots());
    GAMMAD_ASSIGN_OR_RETURN(const bool more, call_.Read());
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
        {samples_.get() + PlaceOf(slot) * size, SamplesIn(slot) * size},
        {response.devices().begin(), response.devices().end()}};
  }

 private:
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
    const Work& work = pending_.work;
    return reinterpret_cast<double*>(arrays_.get()) +
           (PlaceOf(slot) * array_count_ +
            work.ArraysBefore(operand) * layout_.slot_samples()) *
               work.elements();
  }

  absl::Status WriteArrays(uint64_t slot) {
    if (array_count_ == 0) return absl::OkStatus();
    return pending_.FetchArrays(
        pending_.work.offset + slot * layout_.slot_samples(), SamplesIn(slot),
        [&](size_t k) { return ArrayIn(slot, k); });
  }

  std::shared_ptr<const Witness> WitnessAt(uint64_t slot,
                                           uint64_t start) const {
    if (pending_.options.device) return nullptr;
    const Work& work = pending_.work;
    cpu::Arrays arrays = {};
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (work.operands[k].is_array())
        arrays[k] = ArrayIn(slot, k) + start * work.elements();
    }
    const uint64_t count = SamplesIn(slot) - start;
    return FirstSamples(work,
                        work.offset + slot * layout_.slot_samples() + start,
                        count, arrays)
        .WitnessOf(
            {samples_.get() + (PlaceOf(slot) + start) * SampleBytes(work),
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
  // Closed last, since that tells the daemon that the memory is free.
  const Descriptor lease_;
  std::shared_ptr<std::byte> samples_;
  std::shared_ptr<std::byte> arrays_;
  OpenCall<grpc::ClientReaderWriter<v1::OpenRingRequest, v1::OpenRingResponse>,
           v1::OpenRingResponse>
      call_;
  v1::RingShape layout_;
  const size_t array_count_ = pending_.work.ArrayCount();
  uint64_t granted_ = 0;
  uint64_t taken_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Transfer>> StartRingTransfer(
    const Connection& connection, const PendingWork& pending) {
  GAMMAD_ASSIGN_OR_RETURN(Descriptor socket, Reach(connection));
  // A cancellation must end the waits on this socket too.
  const auto hang_up = std::make_shared<const std::function<void()>>(
      [copy = std::make_shared<Descriptor>(
           fcntl(socket.get(), F_DUPFD_CLOEXEC, 0))] {
        shutdown(copy->get(), SHUT_RD);
      });
  if (connection.cancellation) connection.cancellation->Watch(hang_up);
  GAMMAD_ASSIGN_OR_RETURN(const LeaseMessage greeting,
                          ReceiveLeaseMessage(socket.get()));
  auto transfer =
      std::make_unique<RingTransfer>(connection, pending, std::move(socket));
  GAMMAD_RETURN_IF_ERROR(transfer->SetUp(greeting.lease));
  return transfer;
}

}  // namespace gammad
