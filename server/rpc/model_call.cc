// KeepModel.
#include <openssl/evp.h>

#include <array>

#include "common/status_macros.h"
#include "proto/models.h"
#include "server/rpc/streaming_calls.h"

namespace gammad {
namespace {

// SHA-256, so that no two models have the same.
class Digester {
 public:
  Digester() { EVP_DigestInit(context_.get(), EVP_sha256()); }

  template <typename T>
  void Add(std::span<const T> values) {
    EVP_DigestUpdate(context_.get(), values.data(), values.size_bytes());
  }
  template <typename Container>
  void AddWithSize(const Container& values) {
    const std::array<uint64_t, 1> size = {values.size()};
    Add<uint64_t>(size);
    Add(std::span(values.data(), values.size()));
  }

  std::string Finish() {
    std::array<unsigned char, 32> digest = {};
    EVP_DigestFinal(context_.get(), digest.data(), nullptr);
    return {digest.begin(), digest.end()};
  }

 private:
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{
      EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

class KeepReactor final : public StreamingReactor<RawBidiReactor> {
 public:
  using StreamingReactor::StreamingReactor;

  absl::Status Begin() {
    StartRead(&bytes_);
    Advance();
    return absl::OkStatus();
  }

  void OnReadDone(bool ok) override {
    if (!ok && call().IsCancelled()) return OnCancel();
    absl::StatusOr<bool> kept = absl::InvalidArgumentError(
        "the client closed its side before it had sent every value");
    try {
      if (ok) kept = Take();
    } catch (const std::bad_alloc&) {
      kept = OutOfMemory();
    }
    if (kept.value_or(true)) return End(kept.status());
    Begin().IgnoreError();
  }

 private:
  bool Starved() const override { return true; }

  // True once the model is kept.
  absl::StatusOr<bool> Take() {
    GAMMAD_ASSIGN_OR_RETURN(const auto request,
                            Decode<v1::KeepModelRequest>(bytes_));
    if (request.has_model() == arriving_.has_value())
      return absl::InvalidArgumentError(
          "the first message must have a model, and no other may have one");
    ModelStore& store = call().pool().models();
    if (const std::string& digest = request.model().digest(); !digest.empty()) {
      GAMMAD_RETURN_IF_ERROR(store.Find(call().tenant(), digest).status());
      return Reply(digest);
    }
    if (request.has_model()) GAMMAD_RETURN_IF_ERROR(Open(request.model()));
    const std::span values(request.values().data(), request.values().size());
    GAMMAD_RETURN_IF_ERROR(arriving_->Add(values));
    digester_.Add(values);
    if (!arriving_->is_whole()) return false;
    GAMMAD_ASSIGN_OR_RETURN(auto program, std::move(*arriving_).Compile());
    const std::string digest = digester_.Finish();
    store.Add(call().tenant(), digest, std::move(program), std::move(charge_));
    return Reply(digest);
  }

  absl::Status Open(const v1::Model& head) {
    GAMMAD_ASSIGN_OR_RETURN(arriving_, ArrivingModel::From(head));
    if (std::ranges::any_of(head.arrays(), [](const auto& entry) {
          return entry.second.values_size() != 0;
        }))
      return absl::InvalidArgumentError(
          "in KeepModel an array has only its dimensions; send its values in "
          "the request's own field");
    GAMMAD_ASSIGN_OR_RETURN(charge_, call().pool().models().Reserve(
                                         call().tenant(), arriving_->bytes()));
    digester_.AddWithSize(head.text());
    for (const auto& [name, datum] : arriving_->data()) {
      digester_.AddWithSize(name);
      digester_.AddWithSize(datum.dimensions);
      digester_.Add(std::span(&datum.number, 1));
    }
    digester_.AddWithSize(std::string());
    return absl::OkStatus();
  }

  bool Reply(const std::string& digest) {
    v1::KeepModelResponse response;
    response.set_digest(digest);
    Send(
        [bytes = Encode(response)](grpc::ByteBuffer& message) {
          message = bytes;
          return false;
        },
        true);
    return true;
  }

  grpc::ByteBuffer bytes_;
  Reservation charge_;
  std::optional<ArrivingModel> arriving_;
  Digester digester_;
};

}  // namespace

RawBidiReactor* StartKeepModel(CallRegistry& registry,
                               grpc::CallbackServerContext* context) {
  const auto reactor =
      std::make_shared<KeepReactor>(registry, context, "KeepModel");
  return reactor->Start([&] { return reactor->Begin(); });
}

}  // namespace gammad
