#include "server/rpc/sample_reactor.h"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "common/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "proto/convert.h"
#include "server/pool/sample_task.h"

namespace gammad {
namespace {

// The response with `bytes` at `data` as its last field. gRPC lets go of the
// buffer when it has sent them, which may be after the call is done.
grpc::ByteBuffer Encode(const v1::SampleResponse& header, const Buffer& data,
                        size_t bytes) {
  std::string prefix = header.SerializeAsString();
  {
    google::protobuf::io::StringOutputStream stream(&prefix);
    google::protobuf::io::CodedOutputStream coded(&stream);
    constexpr uint32_t kLengthDelimited = 2;
    coded.WriteTag(v1::SampleResponse::kDataFieldNumber << 3 |
                   kLengthDelimited);
    coded.WriteVarint64(bytes);
  }
  const std::array slices = {
      grpc::Slice(prefix),
      grpc::Slice(
          data.get(), bytes,
          [](void* held) { delete static_cast<Buffer*>(held); },
          new Buffer(data))};
  return {slices.data(), slices.size()};
}

// Owned by itself until gRPC is done with it, and by its task until that ends.
class SampleReactor final : public grpc::ServerWriteReactor<grpc::ByteBuffer>,
                            public std::enable_shared_from_this<SampleReactor> {
 public:
  explicit SampleReactor(Pool& pool) : pool_(pool) {}

  void Start(grpc::ByteBuffer request) {
    self_ = shared_from_this();
    if (absl::Status status = Submit(request); !status.ok())
      End(std::move(status));
  }

  void OnWriteDone(bool ok) override {
    if (!ok) OnCancel();
    message_.Clear();
    {
      const absl::MutexLock lock(&mutex_);
      writing_ = false;
    }
    Advance();
  }

  void OnCancel() override {
    const absl::Status why = absl::CancelledError("the call was cancelled");
    End(why);
    if (const auto task = task_.lock())
      pool_.scheduler().Cancel(task.get(), why);
  }

  void OnDone() override { self_.reset(); }

 private:
  absl::Status Submit(grpc::ByteBuffer& bytes) {
    v1::SampleRequest request;
    if (!grpc::SerializationTraits<v1::SampleRequest>::Deserialize(&bytes,
                                                                   &request)
             .ok()) {
      return absl::InvalidArgumentError("the request is not a SampleRequest");
    }
    GAMMAD_ASSIGN_OR_RETURN(const Spec spec, FromProto(request.spec()));
    const auto& list = request.spec().devices();
    GAMMAD_ASSIGN_OR_RETURN(Selection selection,
                            pool_.Select({list.begin(), list.end()}));
    header_.set_seed(spec.seed);
    header_.set_algorithm(kAlgorithmVersion);
    sample_bytes_ = SizeOf(spec.dtype);
    const uint64_t most = BufferCache::kBufferBytes / sample_bytes_;
    batch_ = request.batch() == 0 ? most : std::min(request.batch(), most);

    auto task = std::make_shared<SampleTask>(
        pool_.scheduler(), pool_.buffers(), MakeJob(spec),
        most / batch_ * batch_,
        [self = self_](Chunk chunk) { self->Add(std::move(chunk)); },
        [self = self_](absl::Status status) { self->End(std::move(status)); });
    task_ = task;
    pool_.scheduler().Submit(std::move(task), {spec.offset, spec.count},
                             std::move(selection));
    return absl::OkStatus();
  }

  void Add(Chunk chunk) {
    {
      const absl::MutexLock lock(&mutex_);
      if (!finished_) chunks_.push_back(std::move(chunk));
    }
    Advance();
  }

  void End(absl::Status status) {
    {
      const absl::MutexLock lock(&mutex_);
      ended_ = true;
      status_.Update(std::move(status));
    }
    Advance();
  }

  // The one place that writes and finishes, and never both at once.
  void Advance() {
    absl::ReleasableMutexLock lock(&mutex_);
    if (writing_ || finished_) return;
    if (status_.ok() && !chunks_.empty()) {
      writing_ = true;
      EncodeNextBatch();
      lock.Release();
      StartWrite(&message_);
    } else if (ended_) {
      finished_ = true;
      const std::deque<Chunk> unsent = std::move(chunks_);
      const grpc::Status status = ToGrpc(status_);
      lock.Release();
      Finish(status);
    }
  }

  void EncodeNextBatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    Chunk& chunk = chunks_.front();
    const uint64_t count = std::min(batch_, chunk.range.count);
    header_.set_offset(chunk.range.offset);
    header_.set_count(count);
    header_.set_device(chunk.device->id);
    message_ = Encode(header_, chunk.data, count * sample_bytes_);
    chunk.range = {chunk.range.offset + count, chunk.range.count - count};
    chunk.data = Buffer(chunk.data, chunk.data.get() + count * sample_bytes_);
    if (chunk.range.count == 0) chunks_.pop_front();
  }

  Pool& pool_;
  // Set before any reaction can run.
  std::shared_ptr<SampleReactor> self_;
  std::weak_ptr<Task> task_;
  size_t sample_bytes_ = 0;
  uint64_t batch_ = 0;
  // Belong to whoever set writing_.
  v1::SampleResponse header_;
  grpc::ByteBuffer message_;

  absl::Mutex mutex_;
  std::deque<Chunk> chunks_ ABSL_GUARDED_BY(mutex_);
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

grpc::ServerWriteReactor<grpc::ByteBuffer>* StartSample(
    Pool& pool, const grpc::ByteBuffer& request) {
  const auto reactor = std::make_shared<SampleReactor>(pool);
  reactor->Start(request);
  return reactor.get();
}

}  // namespace gammad
