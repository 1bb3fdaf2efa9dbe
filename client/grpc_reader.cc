#include "client/grpc_reader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/connection.h"

namespace gammad {
namespace {

class GrpcReader final : public BatchReader {
 public:
  GrpcReader(std::shared_ptr<const Connection> connection, const Spec& spec,
             v1::SampleRequest request)
      : connection_(std::move(connection)),
        spec_(spec),
        rest_(std::move(request)),
        retry_(connection_->NewRetry()) {}

  ~GrpcReader() override {
    if (stream_ == nullptr) return;
    context_->TryCancel();
    while (stream_->Read(&response_)) {
    }
    stream_->Finish();
  }

  const Spec& spec() const override { return spec_; }

  absl::StatusOr<std::optional<Batch>> Next() override {
    while (!done_) {
      if (stream_ == nullptr) {
        context_ = std::make_unique<grpc::ClientContext>();
        stream_ = connection_->stub().Sample(context_.get(), rest_);
      }
      if (stream_->Read(&response_)) return Accept();
      const absl::Status status = FromGrpc(stream_->Finish());
      stream_.reset();
      const bool whole = rest_.spec().count() == 0;
      if (status.ok() && !whole) {
        return absl::DataLossError("the daemon ended the stream early");
      }
      // An empty request still reports a refusal.
      done_ = status.ok() || (whole && spec_.count != 0);
      if (!done_) GAMMAD_RETURN_IF_ERROR(retry_.Pause(status));
    }
    return std::nullopt;
  }

 private:
  absl::StatusOr<std::optional<Batch>> Accept() {
    v1::Spec& rest = *rest_.mutable_spec();
    const uint64_t count = response_.count();
    if (response_.offset() != rest.offset() || count > rest.count() ||
        response_.data().size() != count * SizeOf(spec_.dtype)) {
      return absl::DataLossError(absl::StrCat(
          "the daemon sent a wrong batch in place of that at ", rest.offset()));
    }
    rest.set_offset(rest.offset() + count);
    rest.set_count(rest.count() - count);
    retry_.Reset();
    return Batch{response_.offset(), count,
                 std::as_bytes(std::span(response_.data())),
                 response_.device()};
  }

  const std::shared_ptr<const Connection> connection_;
  const Spec spec_;
  v1::SampleRequest rest_;  // What has not arrived yet.
  Retry retry_;
  bool done_ = false;
  v1::SampleResponse response_;
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::ClientReader<v1::SampleResponse>> stream_;
};

}  // namespace

std::unique_ptr<BatchReader> NewGrpcReader(
    std::shared_ptr<const Connection> connection, const Spec& spec,
    const std::vector<std::string>& devices, uint64_t batch) {
  v1::SampleRequest request;
  *request.mutable_spec() = ToProto(spec, devices);
  request.set_batch(batch);
  return std::make_unique<GrpcReader>(std::move(connection), spec,
                                      std::move(request));
}

}  // namespace gammad
