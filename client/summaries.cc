#include "client/summaries.h"

#include <algorithm>
#include <bit>

#include "client/resolve.h"
#include "client/spread.h"
#include "client/transport/transfer.h"
#include "engine/in_process/cpu.h"
#include "kernels/binning.h"

namespace gammad {
namespace {

// Each Ask and Compute fills in the results of one piece. Ask returns the
// reply's time.

absl::StatusOr<int64_t> Ask(const Connection& connection, const v1::Spec& spec,
                            MomentsResult& piece) {
  v1::MomentsRequest request;
  *request.mutable_spec() = spec;
  v1::MomentsResponse response;
  GAMMAD_RETURN_IF_ERROR(FromGrpc(connection.stub().Moments(
      connection.NewContext().get(), request, &response)));
  piece.devices.insert(response.devices().begin(), response.devices().end());
  for (const v1::MomentsNode& node : response.state())
    GAMMAD_RETURN_IF_ERROR(piece.state.Append(FromProto(node)));
  return response.time_micros();
}

absl::StatusOr<int64_t> Ask(const Connection& connection, const v1::Spec& spec,
                            HistogramResult& piece) {
  v1::HistogramRequest request;
  *request.mutable_spec() = spec;
  request.mutable_edges()->Add(piece.edges.begin(), piece.edges.end());
  v1::HistogramResponse response;
  GAMMAD_RETURN_IF_ERROR(FromGrpc(connection.stub().Histogram(
      connection.NewContext().get(), request, &response)));
  if (std::ssize(piece.counts) != response.counts_size())
    return absl::DataLossError("the daemon sent a wrong number of bins");
  piece.devices.insert(response.devices().begin(), response.devices().end());
  piece.counts.assign(response.counts().begin(), response.counts().end());
  piece.below = response.below();
  piece.above = response.above();
  return response.time_micros();
}

absl::StatusOr<int64_t> Ask(const Connection& connection, const v1::Spec& spec,
                            TallyResult& piece) {
  v1::TallyRequest request;
  *request.mutable_spec() = spec;
  ToProto(piece.plan, request);
  v1::TallyResponse response;
  GAMMAD_RETURN_IF_ERROR(FromGrpc(connection.stub().Tally(
      connection.NewContext().get(), request, &response)));
  piece.devices.insert(response.devices().begin(), response.devices().end());
  GAMMAD_ASSIGN_OR_RETURN(piece.totals, FromProto(response));
  return response.time_micros();
}

absl::Status Compute(const Work& work, TallyResult& piece) {
  GAMMAD_ASSIGN_OR_RETURN(piece.totals,
                          TallyOnCpu(work, piece.plan, 0, nullptr));
  return absl::OkStatus();
}

absl::Status Add(const TallyResult& piece, TallyResult& sum) {
  TallySum both(sum.plan);
  GAMMAD_RETURN_IF_ERROR(both.Add(sum.totals));
  GAMMAD_RETURN_IF_ERROR(both.Add(piece.totals));
  sum.totals = both.totals();
  return absl::OkStatus();
}

absl::Status Compute(const Work& work, MomentsResult& piece) {
  GAMMAD_ASSIGN_OR_RETURN(piece.state, MomentsOnCpu(work, 0, nullptr));
  return absl::OkStatus();
}

absl::Status Compute(const Work& work, HistogramResult& piece) {
  GAMMAD_ASSIGN_OR_RETURN(const auto binning, MakeBinning(piece.edges));
  GAMMAD_ASSIGN_OR_RETURN(const auto places,
                          HistogramOnCpu(work, *binning, 0, nullptr));
  piece.counts.assign(places.begin() + 1, places.end() - 1);
  piece.below = places.front();
  piece.above = places.back();
  return absl::OkStatus();
}

absl::Status Add(const MomentsResult& piece, MomentsResult& sum) {
  return sum.state.Append(piece.state);
}

absl::Status Add(const HistogramResult& piece, HistogramResult& sum) {
  std::ranges::transform(sum.counts, piece.counts, sum.counts.begin(),
                         std::plus());
  sum.below += piece.below;
  sum.above += piece.above;
  return absl::OkStatus();
}

bool Same(const MomentsResult& one, const MomentsResult& other) {
  return SameBits(one.state.Root(), other.state.Root());
}

bool Same(const HistogramResult& one, const HistogramResult& other) {
  return one.counts == other.counts && one.below == other.below &&
         one.above == other.above;
}

bool Same(const TallyResult& one, const TallyResult& other) {
  return one.totals == other.totals;
}

template <typename Result>
class Summarizer {
 public:
  Summarizer(const SummaryCall& call, Result& sum)
      : call_(call),
        blank_(sum),
        sum_(sum),
        retry_(call.nodes->options(), call.cancellation),
        gpus_(call.nodes->ledger()) {}

  absl::Status Run() {
    Ledger& ledger = call_.nodes->ledger();
    GAMMAD_RETURN_IF_ERROR(ledger.Glance());
    absl::Status status = TakeAll();
    if (status.ok()) status = ledger.Settle(call_.nodes, call_.cancellation);
    return gpus_.Conclude(status);
  }

 private:
  absl::Status TakeAll() {
    if (IsTooWideForADaemon(call_.work)) {
      GAMMAD_RETURN_IF_ERROR(MayStayHere(call_.work, call_.devices.empty()));
      while (!finished_) GAMMAD_RETURN_IF_ERROR(ComputeHere());
    }
    while (!finished_) {
      GAMMAD_ASSIGN_OR_RETURN(const std::vector<Connection> nodes,
                              call_.nodes->Connections(call_.cancellation));
      const Stopwatch asking;
      absl::Status status =
          nodes.size() == 1 ? AskOne(nodes.front()) : AskAll(nodes.size());
      if (status.ok()) continue;
      if (abandoned_) return status;
      if (absl::IsUnavailable(status)) {
        if (nodes.size() == 1)
          call_.nodes->ledger().Doubt(nodes.front().address());
        call_.nodes->TryOthers();
      }
      GAMMAD_RETURN_IF_ERROR(call_.nodes->FallBack(status)
                                 ? ComputeHere()
                                 : retry_.Pause(status, asking.Elapsed()));
    }
    return absl::OkStatus();
  }

  // At least a block.
  uint64_t Worth(uint64_t plain) const {
    return std::max<uint64_t>(SamplesWorth(plain, call_.work.width),
                              kBlockSize);
  }

  // Pieces that end at multiples of their size are whole nodes of the tree.
  Result PieceAt(uint64_t done, uint64_t size) const {
    Result piece = blank_;
    piece.spec.offset += done;
    piece.spec.count -= done;
    if (piece.spec.count > size)
      piece.spec.count = size - piece.spec.offset % size;
    return piece;
  }

  Work WorkOf(const Result& piece) const {
    Work work = call_.work;
    work.offset = piece.spec.offset;
    work.count = piece.spec.count;
    return work;
  }

  // The whole piece, since no part of a summary can be checked alone.
  std::shared_ptr<const Witness> WitnessOf(const Result& piece) const {
    Result blank = blank_;
    blank.spec = piece.spec;
    return std::make_shared<const Witness>(
        Witness{.matches_elsewhere =
                    [work = WorkOf(piece), blank = std::move(blank), piece](
                        const std::shared_ptr<const Nodes>& nodes,
                        const std::shared_ptr<Cancellation>& cancellation)
                    -> absl::StatusOr<bool> {
          const SummaryCall call = {work, nodes, cancellation, {}, nullptr};
          Result again = blank;
          Summarizer summarizer(call, again);
          summarizer.for_caller_ = false;
          GAMMAD_RETURN_IF_ERROR(summarizer.TakeAll());
          return Same(piece, again);
        }});
  }

  // Runs on any thread.
  absl::StatusOr<Result> Fetch(const Connection& connection, Result piece) {
    const Stopwatch asking;
    GAMMAD_ASSIGN_OR_RETURN(
        const int64_t time,
        Ask(connection,
            ToProto(WorkOf(piece), call_.devices,
                    piece.spec.offset != blank_.spec.offset),
            piece));
    if (time != 0 && for_caller_) {
      const auto witness = WitnessOf(piece);
      for (const std::string& device : piece.devices)
        connection.ledger->Add(connection.channel, device, time, witness);
    }
    constexpr absl::Duration kQuick = absl::Milliseconds(200);
    const uint64_t size = size_;
    if (asking.Elapsed() < kQuick && piece.spec.count > size / 4)
      size_ = std::min(2 * size, kIndexLimit);
    if (asking.Elapsed() > 4 * kQuick && size > smallest_) size_ = size / 2;
    return piece;
  }

  absl::Status Take(const Result& piece) {
    GAMMAD_RETURN_IF_ERROR(Add(piece, sum_));
    sum_.devices.insert(piece.devices.begin(), piece.devices.end());
    done_ += piece.spec.count;
    finished_ = done_ == blank_.spec.count;
    retry_.Reset();
    if (for_caller_) GAMMAD_RETURN_IF_ERROR(gpus_.Conclude(absl::OkStatus()));
    abandoned_ = call_.progress && !call_.progress(done_) && !finished_;
    return abandoned_ ? absl::CancelledError("the caller cancelled the summary")
                      : retry_.CheckCancelled();
  }

  absl::Status AskOne(const Connection& connection) {
    GAMMAD_ASSIGN_OR_RETURN(const Result piece,
                            Fetch(connection, PieceAt(done_, size_)));
    GAMMAD_RETURN_IF_ERROR(gpus_.Check(connection));
    gpus_.Add(connection.address(), piece.devices);
    return Take(piece);
  }

  absl::Status AskAll(size_t nodes) {
    // Small enough that every daemon gets some.
    const uint64_t most = std::bit_floor(std::max<uint64_t>(
        (blank_.spec.count - done_) / (2 * nodes), Worth(1 << 20)));
    using Fetcher = typename Spread<Result>::Fetcher;
    Spread<Result> spread(
        call_.nodes, call_.cancellation, gpus_, 8,
        [this, most, cut = done_, more = true]() mutable -> Fetcher {
          if (!more) return nullptr;
          Result piece = PieceAt(cut, std::min<uint64_t>(most, size_));
          cut += piece.spec.count;
          more = cut != blank_.spec.count;
          return [this, piece](const Connection& connection) {
            return Fetch(connection, piece);
          };
        });
    while (!finished_) {
      GAMMAD_ASSIGN_OR_RETURN(const std::optional<Result> piece, spread.Next());
      GAMMAD_RETURN_IF_ERROR(Take(*piece));
    }
    return absl::OkStatus();
  }

  absl::Status ComputeHere() {
    Result piece = PieceAt(done_, smallest_);
    piece.devices = {kThisProcess};
    GAMMAD_RETURN_IF_ERROR(Compute(WorkOf(piece), piece));
    return Take(piece);
  }

  const SummaryCall& call_;
  const Result blank_;
  Result& sum_;
  Retry retry_;
  ServingGpus gpus_;
  const uint64_t smallest_ = Worth(1 << 24);
  std::atomic<uint64_t> size_ = 4 * smallest_;
  uint64_t done_ = 0;
  bool for_caller_ = true;  // As against a check of an earlier result.
  bool finished_ = false;
  bool abandoned_ = false;
};

}  // namespace

absl::Status Summarize(const SummaryCall& call, MomentsResult& result) {
  return Summarizer(call, result).Run();
}
absl::Status Summarize(const SummaryCall& call, HistogramResult& result) {
  return Summarizer(call, result).Run();
}

absl::Status Summarize(const SummaryCall& call, TallyResult& result) {
  return Summarizer(call, result).Run();
}

}  // namespace gammad
