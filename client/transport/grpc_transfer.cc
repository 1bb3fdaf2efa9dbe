// Batches that travel in gRPC messages.

#include <algorithm>
#include <deque>

#include "absl/base/call_once.h"
#include "client/transport/raw_messages.h"
#include "client/transport/transfer.h"
#include "common/heap.h"

namespace gammad {
namespace {

using Bytes = grpc::ByteBuffer;
using grpc::internal::RpcMethod;

// Takes a call's batches, each with one copy: into the result, if there is one.
class BatchReceiver {
 public:
  BatchReceiver(Connection connection, const PendingWork& pending)
      : connection_(std::move(connection)), left_(pending.work.count) {
    if (pending.result == nullptr) return;
    result_ = {pending.result + (pending.work.offset - pending.origin) *
                                    SampleBytes(pending.work),
               BytesOf(pending.work)};
  }

  template <typename Call>
  absl::StatusOr<std::optional<Batch>> Read(Call& call) {
    GAMMAD_ASSIGN_OR_RETURN(const bool more,
                            left_ == 0 ? call.Finish() : call.Read());
    if (!more) return std::nullopt;
    GAMMAD_ASSIGN_OR_RETURN(
        data_, ParseBatch(call.response(), header_,
                          [this](size_t bytes) { return RoomFor(bytes); }));
    if (result_) result_ = result_->subspan(data_.size());
    left_ -= header_.count();
    return Batch{header_.offset(), header_.count(), data_, {header_.device()}};
  }

  // These two are about the latest batch.
  bool from_gpu() const { return header_.time_micros() != 0; }
  void Enter(FirstSamples first) const {
    connection_.ledger->Add(connection_.channel, header_.device(),
                            header_.time_micros(),
                            std::move(first).WitnessOf(data_));
  }

  uint64_t left() const { return left_; }

 private:
  std::span<std::byte> RoomFor(size_t bytes) {
    if (result_) return *result_;
    if (own_.size() < bytes) own_.resize(bytes);
    return own_;
  }

  const Connection connection_;
  uint64_t left_;
  std::optional<std::span<std::byte>> result_;  // What is left of it.
  std::vector<std::byte> own_;
  v1::SampleResponse header_;
  std::span<const std::byte> data_;
};

v1::SampleRequest RequestFor(const PendingWork& pending) {
  v1::SampleRequest request;
  *request.mutable_spec() = pending.ToMessage();
  // The reader cuts small batches out of full messages.
  const uint64_t most = pending.broadcasts
                            ? kMaxElements / pending.work.elements()
                            : (1 << 20) / SampleBytes(pending.work);
  request.set_batch(WholeBatches(most, pending.options.batch));
  return request;
}

// Of work whose parameters are all in its spec.
class SpecTransfer final : public Transfer {
 public:
  SpecTransfer(const Connection& connection, PendingWork pending)
      : pending_(std::move(pending)),
        receiver_(connection, pending_),
        call_(connection, pending_.tag, [&](grpc::ClientContext* context) {
          return grpc::internal::ClientReaderFactory<Bytes>::Create(
              &connection.channel->link(),
              {"/gammad.v1.Sampler/Sample", RpcMethod::SERVER_STREAMING},
              context, RequestFor(pending_));
        }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    GAMMAD_ASSIGN_OR_RETURN(auto batch, receiver_.Read(call_));
    if (!batch || !receiver_.from_gpu()) return batch;
    // The reader refuses any other, which may have no elements to look at.
    const Range asked = pending_.work.range();
    if (batch->offset >= asked.offset && batch->offset < asked.end()) {
      receiver_.Enter(pending_.FirstOf(
          batch->offset, std::min(batch->count, asked.end() - batch->offset)));
    }
    return batch;
  }

 private:
  const PendingWork pending_;
  BatchReceiver receiver_;
  OpenCall<grpc::ClientReader<Bytes>, Bytes> call_;
};

// Never has more messages unanswered than the daemon takes in, so a write
// cannot wait for a read.
class ElementTransfer final : public Transfer {
 public:
  ElementTransfer(const Connection& connection, PendingWork pending)
      : pending_(std::move(pending)),
        receiver_(connection, pending_),
        call_(connection, pending_.tag, [&](grpc::ClientContext* context) {
          return grpc::internal::ClientReaderWriterFactory<
              Bytes, Bytes>::Create(&connection.channel->link(),
                                    {"/gammad.v1.Sampler/SampleEach",
                                     RpcMethod::BIDI_STREAMING},
                                    context);
        }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    while (sent_ < pending_.work.count && MaySend())
      GAMMAD_RETURN_IF_ERROR(Send());
    GAMMAD_ASSIGN_OR_RETURN(auto batch, receiver_.Read(call_));
    if (batch && !unanswered_.empty() &&
        unanswered_.front().offset() == batch->offset) {
      receiver_.Enter(std::move(unanswered_.front()));
      unanswered_.pop_front();
    }
    return batch;
  }

 private:
  static constexpr uint64_t kUnanswered = 4;

  bool MaySend() const {
    const uint64_t answered = pending_.work.count - receiver_.left();
    // With its broadcasts, the first message may be all that is taken in.
    if (pending_.broadcasts && answered < piece_) return sent_ == 0;
    return sent_ - answered <= (kUnanswered - 1) * piece_;
  }

  absl::Status Send() {
    const Work& work = pending_.work;
    const uint64_t count = std::min(piece_, work.count - sent_);
    ElementsMessage message;
    if (sent_ == 0) message.AddSpec(pending_.ToMessage());
    cpu::Arrays arrays = {};
    GAMMAD_RETURN_IF_ERROR(
        pending_.FetchTravelling(work.offset + sent_, count, [&](size_t k) {
          double* const room =
              message.AddArray(work.NameOf(k), count * work.elements());
          arrays[k] = room;
          return room;
        }));
    unanswered_.push_back(pending_.FirstOf(work.offset + sent_, count, arrays));
    // If this fails, a read tells why.
    call_->Write(message.bytes());
    sent_ += count;
    return absl::OkStatus();
  }

  const PendingWork pending_;
  BatchReceiver receiver_;
  OpenCall<grpc::ClientReaderWriter<Bytes, Bytes>, Bytes> call_;
  std::deque<FirstSamples> unanswered_;  // Each message gets one batch.
  const uint64_t piece_ = kMaxElements / pending_.work.elements();
  uint64_t sent_ = 0;
};

}  // namespace

std::unique_ptr<Transfer> StartGrpcTransfer(const Connection& connection,
                                            const PendingWork& pending) {
  static absl::once_flag once;
  if (BytesOf(pending.work) > 1 << 20)
    absl::call_once(once, KeepFreedHeap, 16 << 20);
  if (pending.Travelling().ArrayCount() == 0)
    return std::make_unique<SpecTransfer>(connection, pending);
  return std::make_unique<ElementTransfer>(connection, pending);
}

}  // namespace gammad
