// Batches that travel in gRPC messages.

#include <algorithm>

#include "client/transport/attempt.h"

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

v1::SampleRequest RequestFor(const Order& order) {
  v1::SampleRequest request;
  *request.mutable_spec() = order.ToMessage();
  // The reader cuts small batches out of full messages.
  request.set_batch(
      WholeBatches((1 << 20) / SizeOf(order.spec.dtype), order.options.batch));
  return request;
}

class ScalarAttempt final : public Attempt {
 public:
  ScalarAttempt(const Connection& connection, const Order& order)
      : left_(order.spec.count),
        call_(connection, [&](grpc::ClientContext* context) {
          return connection.stub().Sample(context, RequestFor(order));
        }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    return ReadBatch(call_, left_);
  }

 private:
  uint64_t left_;
  OpenCall<grpc::ClientReader<v1::SampleResponse>, v1::SampleResponse> call_;
};

// Never has more messages unanswered than the daemon takes in, so a write
// cannot wait for a read.
class ElementAttempt final : public Attempt {
 public:
  ElementAttempt(const Connection& connection, Order order)
      : order_(std::move(order)),
        call_(connection, [&](grpc::ClientContext* context) {
          return connection.stub().SampleEach(context);
        }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    while (sent_ < order_.spec.count &&
           sent_ + left_ - order_.spec.count <= (kUnanswered - 1) * kPiece) {
      GAMMAD_RETURN_IF_ERROR(Send());
    }
    return ReadBatch(call_, left_);
  }

 private:
  static constexpr uint64_t kPiece = 1 << 16;
  static constexpr uint64_t kUnanswered = 4;

  absl::Status Send() {
    const uint64_t count = std::min(kPiece, order_.spec.count - sent_);
    const auto room = [count](const Column& column, std::string* bytes) {
      bytes->resize(column ? count * sizeof(double) : 0);
      return std::span(reinterpret_cast<double*>(bytes->data()),
                       column ? count : 0);
    };
    const Parameters& columns = order_.options.parameters;
    GAMMAD_RETURN_IF_ERROR(order_.FetchParameters(
        order_.spec.offset + sent_,
        room(columns.shapes, request_.mutable_shapes()),
        columns.rates ? room(columns.rates, request_.mutable_rates())
                      : room(columns.scales, request_.mutable_scales())));
    if (sent_ == 0) *request_.mutable_spec() = order_.ToMessage();
    // If this fails, a read tells why.
    call_->Write(request_);
    request_.clear_spec();
    sent_ += count;
    return absl::OkStatus();
  }

  const Order order_;
  OpenCall<grpc::ClientReaderWriter<v1::SampleEachRequest, v1::SampleResponse>,
           v1::SampleResponse>
      call_;
  v1::SampleEachRequest request_;
  uint64_t sent_ = 0;
  uint64_t left_ = order_.spec.count;
};

}  // namespace

std::unique_ptr<Attempt> StartGrpcAttempt(const Connection& connection,
                                          const Order& order) {
  if (order.options.parameters.empty())
    return std::make_unique<ScalarAttempt>(connection, order);
  return std::make_unique<ElementAttempt>(connection, order);
}

}  // namespace gammad
