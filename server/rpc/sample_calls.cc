#include <atomic>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/pool/array_queue.h"
#include "server/rpc/broadcasts.h"
#include "server/rpc/requests.h"
#include "server/rpc/streaming_calls.h"

namespace gammad {
namespace {

Messages BatchesOf(Chunk chunk, const Work& work, uint64_t batch) {
  return [rest = std::move(chunk), seed = work.seed, size = SampleBytes(work),
          dtype = ToProto(work.dtype), width = work.component ? 0 : work.width,
          batch, time = DaemonTime()](grpc::ByteBuffer& message) mutable {
    const uint64_t count = std::min(batch, rest.range.count);
    v1::SampleResponse header;
    header.set_offset(rest.range.offset);
    header.set_count(count);
    header.set_seed(seed);
    header.set_dtype(dtype);
    header.set_width(width);
    header.set_algorithm(kAlgorithmVersion);
    header.set_device(rest.device->id);
    if (rest.device->is_gpu()) header.set_time_micros(absl::ToUnixMicros(time));
    message = Encode(header, rest.data, count * size);
    rest.range = {rest.range.offset + count, rest.range.count - count};
    rest.data = Buffer(rest.data, rest.data.get() + count * size);
    return rest.range.count != 0;
  };
}

// How many buffers `count` samples can have out at a time.
size_t WindowFor(uint64_t count, uint64_t chunk_samples) {
  return std::min(FillTask::kWindowChunks,
                  (count + chunk_samples - 1) / chunk_samples);
}

uint64_t MostInAChunk(const Work& work,
                      const std::optional<ModelShare>& model) {
  if (work.ArrayCount() != 0) return kMaxElements / EffortOf(work);
  if (!model)
    return BufferCache::kBufferBytes / SizeOf(work.dtype) / EffortOf(work);
  const uint32_t lanes = model->has_gpus ? kMostGpuLanes : kBlockSize;
  return std::min(BufferCache::kBufferBytes / SampleBytes(work),
                  model->slices.Size({0, 0, lanes, model->has_gpus}));
}

class SampleReactor final : public StreamingReactor<RawWriteReactor> {
 public:
  using StreamingReactor::StreamingReactor;

  absl::Status Begin(grpc::ByteBuffer bytes) {
    GAMMAD_ASSIGN_OR_RETURN(const auto request,
                            Decode<v1::SampleRequest>(bytes));
    GAMMAD_ASSIGN_OR_RETURN(const Work work, call().WorkOf(request.spec()));
    GAMMAD_ASSIGN_OR_RETURN(Selection selection,
                            Select(call().pool(), request.spec(), work));
    call().Describe(work);
    GAMMAD_ASSIGN_OR_RETURN(std::optional<ModelShare> model,
                            call().ShareFor(request.spec(), work, selection));
    const uint64_t most = MostInAChunk(work, model);
    const uint64_t batch =
        request.batch() == 0 ? most : std::min(request.batch(), most);
    FillPlan plan = {.work = work,
                     .chunk_samples = most / batch * batch,
                     .model = std::move(model)};
    GAMMAD_ASSIGN_OR_RETURN(plan.broadcasts,
                            ReadBroadcasts(request.spec(), work, call()));
    GAMMAD_ASSIGN_OR_RETURN(
        plan.charges,
        call().pool().buffers().Reserve(
            call().tenant(), WindowFor(work.count, plan.chunk_samples)));
    if (work.row) {
      GAMMAD_ASSIGN_OR_RETURN(
          plan.row_charge, call().pool().admission().Reserve(
                               call().tenant(), sizeof(double) * work.width));
    }
    Run(NewFillTask(std::move(plan),
                    [this, work, batch](Chunk chunk) {
                      const bool whole = chunk.range.count == work.count;
                      Send(BatchesOf(std::move(chunk), work, batch), whole);
                    }),
        {work.offset, work.count}, std::move(selection));
    return absl::OkStatus();
  }
};

// A message stays in the queue until its samples have been written, and no
// other is read while the queue is full. That bounds what a client can make the
// daemon hold.
class SampleEachReactor final : public StreamingReactor<RawBidiReactor> {
 public:
  using StreamingReactor::StreamingReactor;

  absl::Status Begin() {
    ReadMore();
    return absl::OkStatus();
  }

  void OnReadDone(bool ok) override {
    const absl::Status status = ok ? Take() : TakeEnd();
    AbortIfError(status);
    if (!status.ok() || !ok || received_ == work_.count) return Advance();
    reading_ = false;
    ReadMore();
  }

 private:
  void OnSent() override {
    arrays_->Forget(sent_end_);
    ReadMore();
  }

  bool Starved() const override { return arrays_->empty(); }

  void ReadMore() {
    if (!arrays_->full() && !reading_.exchange(true)) StartRead(&bytes_);
    Advance();
  }

  absl::Status Take() {
    GAMMAD_ASSIGN_OR_RETURN(auto decoded,
                            Decode<v1::SampleEachRequest>(bytes_));
    const auto message =
        std::make_shared<const v1::SampleEachRequest>(std::move(decoded));
    if (!started_) GAMMAD_RETURN_IF_ERROR(ReadWork(*message));
    if (started_ && message->has_spec())
      return absl::InvalidArgumentError(
          "a later message must have the same arrays as the first, and no "
          "spec");
    GAMMAD_ASSIGN_OR_RETURN(OperandArrays elements,
                            ArraysOf(travelling_, *message));
    elements.owner = message;
    if (!started_) return TakeFirst(*message, std::move(elements));
    GAMMAD_RETURN_IF_ERROR(Append(*message, std::move(elements)));
    call().pool().scheduler().Wake();
    return absl::OkStatus();
  }

  absl::Status ReadWork(const v1::SampleEachRequest& first) {
    GAMMAD_ASSIGN_OR_RETURN(const uint64_t elements, CountElements(first));
    if (!first.has_spec() || elements == 0)
      return absl::InvalidArgumentError(
          "the first message must have a spec, and at least one array");
    GAMMAD_ASSIGN_OR_RETURN(work_, WorkOf(first));
    travelling_ = WithoutBroadcasts(work_, first.spec());
    return absl::OkStatus();
  }

  absl::Status TakeFirst(const v1::SampleEachRequest& message,
                         OperandArrays elements) {
    Pool& pool = call().pool();
    GAMMAD_ASSIGN_OR_RETURN(Selection selection,
                            Select(pool, message.spec(), work_));
    call().Describe(work_);
    counted_ = work_.count != 0;
    if (!counted_) work_.count = kIndexLimit - work_.offset;

    // Each message in the queue can end in a short chunk.
    const bool alone = elements.count >= work_.count;
    FillPlan plan = {.work = work_,
                     .chunk_samples = kMaxElements / EffortOf(work_),
                     .arrays = arrays_};
    GAMMAD_ASSIGN_OR_RETURN(plan.broadcasts,
                            ReadBroadcasts(message.spec(), work_, call()));
    GAMMAD_ASSIGN_OR_RETURN(
        plan.charges,
        pool.buffers().Reserve(call().tenant(),
                               WindowFor(work_.count, plan.chunk_samples) +
                                   (alone ? 0 : ArrayQueue::kMostPieces)));
    GAMMAD_ASSIGN_OR_RETURN(
        const Reservation charge,
        pool.admission().Reserve(
            call().tenant(),
            alone ? message.SpaceUsedLong() : 2 * ArrayQueue::kFullBytes));
    GAMMAD_RETURN_IF_ERROR(Append(message, std::move(elements)));
    // The messages go with the task, since a stuck write can keep the call for
    // long.
    const Reservation messages(nullptr,
                               [arrays = arrays_, charge](const void*) {
                                 arrays->Forget(kIndexLimit);
                               });
    const auto task = NewFillTask(std::move(plan), [this,
                                                    messages](Chunk chunk) {
      const bool whole = chunk.range.count == work_.count;
      const uint64_t end = chunk.range.end();
      Send(
          [this, end, batch = BatchesOf(std::move(chunk), work_, kMaxElements)](
              grpc::ByteBuffer& bytes) {
            sent_end_ = end;
            return batch(bytes);
          },
          whole);
    });
    started_ = true;
    fill_ = task;
    Run(task, {work_.offset, work_.count}, std::move(selection));
    return absl::OkStatus();
  }

  absl::Status Append(const v1::SampleEachRequest& message,
                      OperandArrays elements) {
    if (elements.count > work_.count - received_)
      return Miscounted(received_ + elements.count);
    const uint64_t offset = work_.offset + received_;
    received_ += elements.count;
    arrays_->Add(offset, std::move(elements), message.SpaceUsedLong());
    return absl::OkStatus();
  }

  absl::Status TakeEnd() {
    if (call().IsCancelled()) return call().WhyCancelled();
    if (counted_) return Miscounted(received_);
    if (!started_) End(absl::OkStatus());
    if (const auto task = fill_.lock())
      call().pool().scheduler().Truncate(task.get(), work_.offset + received_);
    return absl::OkStatus();
  }

  absl::Status Miscounted(uint64_t elements) const {
    return absl::InvalidArgumentError(absl::StrCat(
        elements, " elements came, but ",
        counted_ ? "count is " : "the offset leaves room for ", work_.count));
  }

  const std::shared_ptr<ArrayQueue> arrays_ = std::make_shared<ArrayQueue>();
  std::atomic<bool> reading_ = false;  // Stays set after the last message.

  uint64_t sent_end_ = 0;  // Of the chunk that is being written.

  // Belong to whoever set reading_.
  grpc::ByteBuffer bytes_;
  bool started_ = false;
  bool counted_ = false;
  Work work_;
  Work travelling_;

  uint64_t received_ = 0;
  std::weak_ptr<Task> fill_;
};

}  // namespace

RawWriteReactor* StartSample(CallRegistry& registry,
                             grpc::CallbackServerContext* context,
                             const grpc::ByteBuffer& request) {
  const auto reactor =
      std::make_shared<SampleReactor>(registry, context, "Sample");
  return reactor->Start([&] { return reactor->Begin(request); });
}

RawBidiReactor* StartSampleEach(CallRegistry& registry,
                                grpc::CallbackServerContext* context) {
  const auto reactor =
      std::make_shared<SampleEachReactor>(registry, context, "SampleEach");
  return reactor->Start([&] { return reactor->Begin(); });
}

}  // namespace gammad
