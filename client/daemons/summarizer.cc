// Asks daemons for a summary, a piece at a time.

#include <algorithm>
#include <bit>

#include "client/daemons/calls.h"
#include "client/daemons/spread.h"
#include "client/transport/transfer.h"
#include "engine/in_process/cpu.h"
#include "engine/in_process/threads.h"
#include "proto/summaries.h"

namespace gammad {
namespace {

struct SummaryCall {
  std::shared_ptr<const Daemons> daemons;
  std::shared_ptr<Cancellation> cancellation;
  std::vector<std::string> devices;
  Progress progress;
  std::optional<uint64_t> number = std::nullopt;  // Of the request.
};

template <typename Request, typename Response>
using Method = grpc::Status (v1::Sampler::Stub::*)(grpc::ClientContext*,
                                                   const Request&, Response*);

auto MethodFor(const MomentsAccumulator&) {
  return &v1::Sampler::Stub::Moments;
}
auto MethodFor(const HistogramAccumulator&) {
  return &v1::Sampler::Stub::Histogram;
}
auto MethodFor(const TallyAccumulator&) { return &v1::Sampler::Stub::Tally; }

template <typename Sum, typename Request, typename Response>
class Summarizer {
 public:
  Summarizer(const SummaryCall& call, Sum& sum,
             Method<Request, Response> method)
      : call_(call),
        work_(sum.work()),
        sum_(sum),
        method_(method),
        retry_(call.daemons->options(), call.cancellation),
        gpus_(call.daemons->ledger()) {}

  absl::Status Run() {
    Ledger& ledger = call_.daemons->ledger();
    GAMMAD_RETURN_IF_ERROR(ledger.Glance());
    absl::Status status = TakeAll();
    if (status.ok()) status = ledger.Settle(call_.daemons, call_.cancellation);
    return gpus_.Conclude(status);
  }

 private:
  struct Piece {
    Range range;
    std::shared_ptr<const Response> reply;
    std::set<std::string> devices;
  };

  absl::Status TakeAll() {
    if (IsTooWideForADaemon(work_)) {
      GAMMAD_RETURN_IF_ERROR(MayStayHere(work_, call_.devices.empty()));
      while (!finished_) GAMMAD_RETURN_IF_ERROR(ComputeHere());
    }
    while (!finished_) {
      GAMMAD_ASSIGN_OR_RETURN(
          const std::vector<Connection> daemons,
          call_.daemons->Connections(call_.cancellation, true));
      const Stopwatch asking;
      absl::Status status = daemons.size() == 1 ? AskOne(daemons.front())
                                                : AskAll(daemons.size());
      if (status.ok()) continue;
      if (abandoned_) return status;
      if (absl::IsUnavailable(status)) {
        if (daemons.size() == 1)
          call_.daemons->ledger().Doubt(daemons.front().address());
        call_.daemons->TryOthers();
      }
      GAMMAD_RETURN_IF_ERROR(call_.daemons->FallBack(status)
                                 ? ComputeHere()
                                 : retry_.Pause(status, asking.Elapsed()));
    }
    return absl::OkStatus();
  }

  // At least a block.
  uint64_t Worth(uint64_t plain) const {
    return std::max<uint64_t>(SamplesWorth(plain, EffortOf(work_)), kBlockSize);
  }

  // Pieces that end at multiples of their size are whole subtrees.
  Range PieceAt(uint64_t done, uint64_t size) const {
    const uint64_t offset = work_.offset + done;
    const uint64_t left = work_.count - done;
    // A model's piece fills its daemon, and a shorter one would take as long.
    const uint64_t lead = offset % (work_.model ? kBlockSize : size);
    return {offset, left > size ? size - lead : left};
  }

  // The whole piece, since no part of a summary can be checked alone.
  std::shared_ptr<const Witness> WitnessOf(
      const Work& work, const Request& request,
      const std::shared_ptr<const Response>& reply) const {
    const auto matches = [work, request, reply, method = method_](
                             const std::shared_ptr<const Daemons>& daemons,
                             const std::shared_ptr<Cancellation>& cancellation)
        -> absl::StatusOr<bool> {
      GAMMAD_ASSIGN_OR_RETURN(const auto given, ReadQuestion(request, work));
      GAMMAD_ASSIGN_OR_RETURN(const auto again, ReadQuestion(request, work));
      GAMMAD_RETURN_IF_ERROR(AddReply(*reply, work.range(), *given));
      const SummaryCall call = {daemons, cancellation, {}, nullptr};
      Summarizer summarizer(call, *again, method);
      summarizer.for_caller_ = false;
      GAMMAD_RETURN_IF_ERROR(summarizer.TakeAll());
      Response one;
      Response other;
      WriteReply(*given, one);
      WriteReply(*again, other);
      return one.SerializeAsString() == other.SerializeAsString();
    };
    return std::make_shared<const Witness>(
        Witness{.matches_elsewhere = matches});
  }

  // Runs on any thread.
  absl::StatusOr<Piece> Fetch(const Connection& connection, Range range) {
    GAMMAD_RETURN_IF_ERROR(connection.Offer(work_));
    const Stopwatch asking;
    const Work work = work_.Over(range);
    Request request;
    WriteQuestion(sum_, request);
    *request.mutable_spec() =
        ToProto(work, call_.devices, range.offset != work_.offset);
    const auto reply = std::make_shared<Response>();
    const RequestTag tag =
        call_.number ? call_.daemons->TagOf(*call_.number, work_.range())
                     : RequestTag();
    GAMMAD_RETURN_IF_ERROR(FromGrpc((connection.stub().*method_)(
        connection.NewContext(tag).get(), request, reply.get())));
    Piece piece = {
        range, reply, {reply->devices().begin(), reply->devices().end()}};
    if (const int64_t time = reply->time_micros(); time != 0 && for_caller_) {
      const auto witness = WitnessOf(work, request, piece.reply);
      for (const std::string& device : piece.devices)
        connection.ledger->Add(connection.channel, device, time, witness);
    }
    constexpr absl::Duration kQuick = absl::Milliseconds(200);
    const uint64_t size = size_;
    const absl::Duration time = std::max(asking.Elapsed(), kQuick / 16);
    if (time < kQuick && range.count > size / 4)
      size_ = std::min(
          size * std::max<uint64_t>(std::bit_floor<uint64_t>(kQuick / time), 2),
          kIndexLimit);
    if (time > 4 * kQuick && size >= 2 * smallest_) size_ = size / 2;
    return piece;
  }

  absl::Status Take(const Piece& piece) {
    GAMMAD_RETURN_IF_ERROR(AddReply(*piece.reply, piece.range, sum_));
    for (const std::string& device : piece.devices) sum_.Credit(device);
    return Advance(piece.range.count);
  }

  absl::Status Advance(uint64_t count) {
    done_ += count;
    finished_ = done_ == work_.count;
    retry_.Reset();
    if (for_caller_) GAMMAD_RETURN_IF_ERROR(gpus_.Conclude(absl::OkStatus()));
    abandoned_ = call_.progress && !call_.progress(done_) && !finished_;
    return abandoned_ ? CancelledByCaller() : retry_.CheckCancelled();
  }

  absl::Status AskOne(const Connection& connection) {
    GAMMAD_ASSIGN_OR_RETURN(const Piece piece,
                            Fetch(connection, PieceAt(done_, size_)));
    GAMMAD_RETURN_IF_ERROR(gpus_.Check(connection));
    gpus_.Add(connection.address(), piece.devices);
    return Take(piece);
  }

  absl::Status AskAll(size_t daemons) {
    // Small enough that every daemon gets some.
    const uint64_t most = std::bit_floor(std::max<uint64_t>(
        (work_.count - done_) / (2 * daemons), Worth(1 << 20)));
    using Fetcher = typename Spread<Piece>::Fetcher;
    Spread<Piece> spread(
        call_.daemons, call_.cancellation, gpus_, 8,
        [this, most, cut = done_, more = true]() mutable -> Fetcher {
          if (!more) return nullptr;
          const Range piece = PieceAt(cut, std::min<uint64_t>(most, size_));
          cut += piece.count;
          more = cut != work_.count;
          return [this, piece](const Connection& connection) {
            return Fetch(connection, piece);
          };
        },
        true);
    while (!finished_) {
      const absl::StatusOr<std::optional<Piece>> piece = spread.Next();
      GAMMAD_RETURN_IF_ERROR(piece.ok() ? Take(**piece) : piece.status());
    }
    return absl::OkStatus();
  }

  absl::Status ComputeHere() {
    const Range piece = PieceAt(done_, smallest_);
    GAMMAD_RETURN_IF_ERROR(
        AccumulateOnCpu(sum_, piece, 0, [this](uint64_t done) {
          return retry_.CheckCancelled().ok() &&
                 (!call_.progress || call_.progress(done_ + done));
        }));
    return Advance(piece.count);
  }

  const SummaryCall& call_;
  const Work& work_;
  Sum& sum_;
  const Method<Request, Response> method_;
  Retry retry_;
  ServingGpus gpus_;
  // A model's effort is only a guess, so its pieces start small.
  const uint64_t smallest_ =
      work_.model ? std::max(Worth(1 << 20),
                             call_.daemons->lanes() / kBlockSize * kBlockSize)
                  : Worth(1 << 24);
  std::atomic<uint64_t> size_ = work_.model ? smallest_ : Worth(1 << 26);
  uint64_t done_ = 0;
  bool for_caller_ = true;  // As against a check of an earlier result.
  bool finished_ = false;
  bool abandoned_ = false;
};

}  // namespace

absl::Status DaemonCalls::operator()(AnyAccumulator sum,
                                     const Progress& progress) const {
  const SummaryCall call = {daemons_, cancellation_, devices_, progress,
                            number_};
  return std::visit(
      [&](auto* own) { return Summarizer(call, *own, MethodFor(*own)).Run(); },
      sum);
}

}  // namespace gammad
