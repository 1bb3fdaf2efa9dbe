// The benchmark's baseline: a server of gammad's protocol that does no work.
// Sample sends the same bytes again and again without copying them, and
// ListDevices is an empty RPC. Its arguments are --listen ADDR.

#include <algorithm>
#include <array>
#include <string>

#include "absl/synchronization/mutex.h"
#include "gammad/v1/sampler.grpc.pb.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server_builder.h"
#include "server/rpc/wire.h"

namespace gammad::bench {
namespace {

class ConstantStream final : public grpc::ServerWriteReactor<grpc::ByteBuffer> {
 public:
  explicit ConstantStream(uint64_t count) : count_(count) { WriteNext(); }

  void OnWriteDone(bool ok) override {
    ok&& sent_ < count_ ? WriteNext() : Finish(grpc::Status::OK);
  }
  void OnDone() override { delete this; }

 private:
  void WriteNext() {
    static std::array<std::byte, 1 << 20> bytes{std::byte{1}};
    v1::SampleResponse header;
    header.set_offset(sent_);
    header.set_count(std::min(count_ - sent_, bytes.size() / sizeof(double)));
    sent_ += header.count();
    message_ = Encode(header, Buffer(Buffer(), bytes.data()),
                      header.count() * sizeof(double));
    StartWrite(&message_);
  }

  const uint64_t count_;
  uint64_t sent_ = 0;
  grpc::ByteBuffer message_;
};

class ConstantService final
    : public v1::Sampler::WithRawCallbackMethod_Sample<
          v1::Sampler::WithCallbackMethod_ListDevices<v1::Sampler::Service>> {
 public:
  grpc::ServerWriteReactor<grpc::ByteBuffer>* Sample(
      grpc::CallbackServerContext*, const grpc::ByteBuffer* request) override {
    grpc::ByteBuffer bytes = *request;
    v1::SampleRequest parsed;
    grpc::SerializationTraits<v1::SampleRequest>::Deserialize(&bytes, &parsed);
    return new ConstantStream(parsed.spec().count());
  }

  grpc::ServerUnaryReactor* ListDevices(grpc::CallbackServerContext* context,
                                        const v1::ListDevicesRequest*,
                                        v1::ListDevicesResponse*) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }
};

}  // namespace
}  // namespace gammad::bench

int main(int argc, char** argv) {
  // As the daemon does.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  gammad::bench::ConstantService service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(argv[argc - 1], grpc::InsecureServerCredentials())
      .RegisterService(&service);
  const auto server = builder.BuildAndStart();
  if (server == nullptr) return 1;
  server->Wait();
}
