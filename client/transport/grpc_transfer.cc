// Batches that travel in gRPC messages.

#include <algorithm>
#include <deque>

#include "client/transport/transfer.h"

namespace gammad {
namespace {

template <typename Call>
absl::StatusOr<std::optional<Batch>> ReadBatch(Call& call, uint64_t& left) {
  GAMMAD_ASSIGN_OR_RETURN(const bool more,
                          left == 0 ? call.Finish() : call.Read());
  if (!more) return std::nullopt;
  const v1::SampleResponse& response = call.response();
  left -= response.count();
  return Batch{response.offset(),
               response.count(),
               std::as_bytes(std::span(response.data())),
               {response.device()}};
}

void Enter(const Connection& connection, const v1::SampleResponse& response,
           FirstSamples first) {
  connection.ledger->Add(
      connection.channel, response.device(), response.time_micros(),
      std::move(first).WitnessOf(std::as_bytes(std::span(response.data()))));
}

v1::SampleRequest RequestFor(const PendingWork& pending) {
  v1::SampleRequest request;
  *request.mutable_spec() = pending.ToMessage();
  // The reader cuts small batches out of full messages.
  request.set_batch(WholeBatches((1 << 20) / SampleBytes(pending.work),
                                 pending.options.batch));
  return request;
}

class ScalarTransfer final : public Transfer {
 public:
  ScalarTransfer(const Connection& connection, const PendingWork& pending)
      : connection_(connection),
        work_(pending.work),
        left_(pending.work.count),
        call_(connection, pending.tag, [&](grpc::ClientContext* context) {
          return connection.stub().Sample(context, RequestFor(pending));
        }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    GAMMAD_ASSIGN_OR_RETURN(auto batch, ReadBatch(call_, left_));
    if (batch && call_.response().time_micros() != 0)
      Enter(connection_, call_.response(),
            {work_, batch->offset, batch->count});
    return batch;
  }

 private:
  const Connection connection_;
  const Work work_;
  uint64_t left_;
  OpenCall<grpc::ClientReader<v1::SampleResponse>, v1::SampleResponse> call_;
};

// Never has more messages unanswered than the daemon takes in, so a write
// cannot wait for a read.
class ElementTransfer final : public Transfer {
 public:
  ElementTransfer(const Connection& connection, PendingWork pending)
      : connection_(connection),
        pending_(std::move(pending)),
        call_(connection, pending_.tag, [&](grpc::ClientContext* context) {
          return connection.stub().SampleEach(context);
        }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    while (sent_ < pending_.work.count &&
           sent_ + left_ - pending_.work.count <= (kUnanswered - 1) * piece_) {
      GAMMAD_RETURN_IF_ERROR(Send());
    }
    GAMMAD_ASSIGN_OR_RETURN(auto batch, ReadBatch(call_, left_));
    if (batch && !unanswered_.empty() &&
        unanswered_.front().offset() == batch->offset) {
      Enter(connection_, call_.response(), std::move(unanswered_.front()));
      unanswered_.pop_front();
    }
    return batch;
  }

 private:
  static constexpr uint64_t kUnanswered = 4;

  absl::Status Send() {
    const uint64_t count = std::min(piece_, pending_.work.count - sent_);
    cpu::Arrays arrays = {};
    GAMMAD_RETURN_IF_ERROR(pending_.FetchArrays(
        pending_.work.offset + sent_, count, [&](size_t k) {
          std::string& bytes = ArrayField(pending_.work, k, request_);
          bytes.resize(count * pending_.work.elements() * sizeof(double));
          auto* const room = reinterpret_cast<double*>(bytes.data());
          arrays[k] = room;
          return room;
        }));
    unanswered_.emplace_back(pending_.work, pending_.work.offset + sent_, count,
                             arrays);
    if (sent_ == 0) *request_.mutable_spec() = pending_.ToMessage();
    // If this fails, a read tells why.
    call_->Write(request_);
    request_.clear_spec();
    sent_ += count;
    return absl::OkStatus();
  }

  const Connection connection_;
  const PendingWork pending_;
  OpenCall<grpc::ClientReaderWriter<v1::SampleEachRequest, v1::SampleResponse>,
           v1::SampleResponse>
      call_;
  v1::SampleEachRequest request_;
  std::deque<FirstSamples> unanswered_;  // Each message gets one batch.
  const uint64_t piece_ = kMaxElements / pending_.work.elements();
  uint64_t sent_ = 0;
  uint64_t left_ = pending_.work.count;
};

}  // namespace

std::unique_ptr<Transfer> StartGrpcTransfer(const Connection& connection,
                                            const PendingWork& pending) {
  if (pending.work.ArrayCount() == 0)
    return std::make_unique<ScalarTransfer>(connection, pending);
  return std::make_unique<ElementTransfer>(connection, pending);
}

}  // namespace gammad
