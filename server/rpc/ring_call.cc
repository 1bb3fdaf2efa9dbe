#include <atomic>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/pool/ring_task.h"
#include "server/rpc/broadcasts.h"
#include "server/rpc/requests.h"
#include "server/rpc/streaming_calls.h"

namespace gammad {
namespace {

Messages Just(const v1::OpenRingResponse& response) {
  return [bytes = Encode(response)](grpc::ByteBuffer& message) {
    message = bytes;
    return false;
  };
}

absl::StatusOr<Selection> Select(Pool& pool, const v1::RingSetup& setup,
                                 const Work& work) {
  if (setup.device_uuid().empty()) return Select(pool, setup.spec(), work);
  if (!setup.spec().devices().empty()) {
    return absl::InvalidArgumentError(
        "devices must be empty when the batches go to a device's memory");
  }
  GAMMAD_RETURN_IF_ERROR(CheckFingerprint(setup.spec(), work));
  // As nvidia-smi and xpu-smi print it, too.
  const std::string uuid =
      absl::StrReplaceAll(absl::AsciiStrToLower(setup.device_uuid()),
                          {{"gpu-", ""}, {"mig-", ""}, {"-", ""}});
  for (const DeviceStatus& status : pool.scheduler().Statuses()) {
    if (status.info->is_gpu() && status.info->uuid == uuid)
      return pool.Select({status.info->id});
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "the daemon has no device with the UUID ", Quoted(setup.device_uuid()),
      "; `gammactl devices --json` lists them. On Level Zero, name a tile and "
      "not a card"));
}

uint64_t CountQuarantines(Pool& pool) {
  uint64_t count = 0;
  for (const DeviceStatus& status : pool.scheduler().Statuses())
    count += status.quarantines;
  return count;
}

class RingReactor final : public StreamingReactor<RawBidiReactor> {
 public:
  RingReactor(CallRegistry& registry, LeaseServer& leases,
              grpc::CallbackServerContext* context)
      : StreamingReactor(registry, context, "OpenRing"), leases_(leases) {}

  absl::Status Begin() {
    StartRead(&bytes_);
    Advance();
    return absl::OkStatus();
  }

  void OnReadDone(bool ok) override {
    if (!ok && call().IsCancelled()) return OnCancel();
    const absl::Status status = ok ? Take() : TakeEnd();
    AbortIfError(status);
    if (ok && status.ok()) StartRead(&bytes_);
  }

 private:
  // A client may hold its slots for as long as it likes.
  bool Starved() const override { return !set_up_; }

  absl::Status Take() {
    GAMMAD_ASSIGN_OR_RETURN(const auto request,
                            Decode<v1::OpenRingRequest>(bytes_));
    if (request.has_setup() == set_up_ ||
        (request.has_setup() && request.granted() != 0)) {
      return absl::InvalidArgumentError(
          "the first message must have a setup alone, and no other may have "
          "one");
    }
    return set_up_ ? Allow(request.granted()) : SetUp(request.setup());
  }

  absl::Status TakeEnd() const {
    if (ready_ && granted_ * layout_.slot_samples >= work_.count)
      return absl::OkStatus();
    return absl::InvalidArgumentError(
        "the client closed its side before it had granted every slot");
  }

  absl::Status SetUp(const v1::RingSetup& setup) {
    set_up_ = true;
    Advance();
    Pool& pool = call().pool();
    GAMMAD_ASSIGN_OR_RETURN(work_,
                            call().WorkOf(setup.spec(), ArraysIn(setup)));
    GAMMAD_ASSIGN_OR_RETURN(selection_, Select(pool, setup, work_));
    call().Describe(work_);
    FillPlan plan = {.work = work_};
    GAMMAD_ASSIGN_OR_RETURN(plan.broadcasts,
                            ReadBroadcasts(setup.spec(), work_, call()));
    GAMMAD_ASSIGN_OR_RETURN(plan.model,
                            call().ShareFor(setup.spec(), work_, selection_));
    if (work_.row) {
      GAMMAD_ASSIGN_OR_RETURN(
          plan.row_charge, pool.admission().Reserve(
                               call().tenant(), sizeof(double) * work_.width));
    }
    lease_ = setup.lease();
    GAMMAD_ASSIGN_OR_RETURN(const auto kept, leases_.Claim(lease_));
    layout_ = RingLayout::For(
        WithoutBroadcasts(work_, setup.spec()), setup.batch(),
        setup.device_uuid().empty() ? Memory::kHost : Memory::kDevice,
        pool.admission().Room(call().tenant()), kept != nullptr);
    const uint64_t quarantines = CountQuarantines(pool);
    if (kept && kept->Holds(layout_) && kept->quarantines == quarantines)
      return HandOver(std::move(plan), kept, /*reused=*/true);

    GAMMAD_ASSIGN_OR_RETURN(
        const Reservation charge,
        pool.admission().Reserve(call().tenant(), layout_.ChargedBytes()));
    GAMMAD_RETURN_IF_ERROR(leases_.Charge(lease_, charge));
    Run(std::make_shared<RingTask>(
            pool, layout_, charge,
            [this, keep = shared_from_this(), plan, quarantines](
                const absl::StatusOr<std::shared_ptr<RingMemory>>& memory) {
              if (!memory.ok()) return AbortIfError(memory.status());
              (*memory)->quarantines = quarantines;
              AbortIfError(HandOver(plan, *memory, /*reused=*/false));
            }),
        {0, 1}, selection_);
    return absl::OkStatus();
  }

  absl::Status HandOver(FillPlan plan,
                        const std::shared_ptr<RingMemory>& memory,
                        bool reused) {
    if (!reused)
      GAMMAD_RETURN_IF_ERROR(leases_.Send(lease_, memory->TakeDescriptors()));
    // A client's import of a GPU's memory may not outlast its context.
    const bool reusable = layout_.memory == Memory::kHost;
    const bool has_arrays = layout_.work.ArrayCount() != 0;
    plan.ring = std::make_shared<Ring>(layout_, memory);
    if (has_arrays) plan.arrays = plan.ring;
    const auto task = NewFillTask(
        std::move(plan), [this, memory, reusable](const Chunk& chunk) {
          // Chunks come in order, and none after a slice that has failed.
          if (reusable && chunk.range.end() == work_.range().end())
            leases_.Release(lease_, memory);
          Report(chunk);
        });
    fill_ = task;
    granted_ = has_arrays ? 0 : layout_.slots;
    task->Allow(granted_ * layout_.slot_samples);
    ready_ = true;

    v1::OpenRingResponse response;
    v1::RingShape& layout = *response.mutable_shape();
    layout.set_slots(layout_.slots);
    layout.set_slot_samples(layout_.slot_samples);
    layout.set_bytes(memory->samples.bytes);
    layout.set_seed(work_.seed);
    layout.set_dtype(ToProto(work_.dtype));
    layout.set_algorithm(kAlgorithmVersion);
    layout.set_reusable(reusable && work_.count != 0);
    layout.set_reused(reused);
    Send(Just(response));
    Run(task, {work_.offset, work_.count}, selection_);
    return absl::OkStatus();
  }

  // Beyond what has been written, so two slices never share a slot, and a
  // client that does not read cannot make the reports pile up.
  absl::Status Allow(uint64_t granted) {
    if (!ready_ || granted < granted_ || granted > reported_ + layout_.slots) {
      return absl::InvalidArgumentError(
          absl::StrCat("granted is ", granted,
                       "; it must not fall, nor be more than the ring's slots "
                       "above filled"));
    }
    const uint64_t more = granted - std::exchange(granted_, granted);
    if (const auto task = fill_.lock())
      task->Allow(more * layout_.slot_samples);
    return absl::OkStatus();
  }

  void Report(const Chunk& chunk) {
    slot_starts_[chunk.device] =
        (chunk.range.offset - work_.offset) % layout_.slot_samples;
    const uint64_t done = chunk.range.end() - work_.offset;
    if (done % layout_.slot_samples != 0 && done != work_.count) return;
    v1::OpenRingResponse response;
    response.set_filled(++filled_);
    for (const auto& [device, start] : std::exchange(slot_starts_, {})) {
      response.add_devices(device->id);
      response.add_starts(start);
      if (device->is_gpu())
        response.set_time_micros(absl::ToUnixMicros(DaemonTime()));
    }
    Send(
        [this, just = Just(response)](grpc::ByteBuffer& message) {
          ++reported_;
          return just(message);
        },
        /*last=*/done == work_.count);
  }

  LeaseServer& leases_;
  grpc::ByteBuffer bytes_;
  std::atomic<bool> set_up_ = false;
  std::atomic<uint64_t> reported_ = 0;

  // Set before ready_ is. After that, only reads change granted_.
  Work work_;
  Selection selection_;
  std::string lease_;
  RingLayout layout_{};
  std::weak_ptr<FillTask> fill_;
  uint64_t granted_ = 0;
  std::atomic<bool> ready_ = false;

  // Used in the chunks' order only.
  std::map<const DeviceInfo*, uint64_t> slot_starts_;
  uint64_t filled_ = 0;
};

}  // namespace

RawBidiReactor* StartRing(CallRegistry& registry, LeaseServer& leases,
                          grpc::CallbackServerContext* context) {
  const auto reactor = std::make_shared<RingReactor>(registry, leases, context);
  return reactor->Start([&] { return reactor->Begin(); });
}

}  // namespace gammad
