// Batches from several daemons, over gRPC.

#include <algorithm>
#include <vector>

#include "client/daemons/spread.h"
#include "client/transport/transfer.h"

namespace gammad {
namespace {

struct SamplePiece {
  Work work;
  std::vector<std::byte> bytes;
  std::set<std::string> devices;
};

absl::StatusOr<SamplePiece> FetchPiece(const Connection& connection,
                                       const PendingWork& pending) {
  SamplePiece piece = {pending.work, {}, {}};
  const size_t size = SampleBytes(pending.work);
  GAMMAD_RETURN_IF_ERROR(connection.Offer(pending.work));
  piece.bytes.reserve(pending.work.count * size);
  for (const auto transfer = StartGrpcTransfer(connection, pending);;) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, transfer->Next());
    if (!batch) return piece;
    if (batch->offset != pending.work.offset + piece.bytes.size() / size)
      return absl::DataLossError("it sent a wrong batch");
    piece.bytes.insert(piece.bytes.end(), batch->data.begin(),
                       batch->data.end());
    piece.devices.insert(batch->devices.begin(), batch->devices.end());
  }
}

// A caller's arrays are read in order and on the caller's thread, so a piece
// has a copy.
absl::Status CopyArrays(PendingWork& piece) {
  const Work travelling = piece.Travelling();
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!travelling.operands[k].is_array()) continue;
    Column& array = piece.arrays[k];
    const uint64_t start =
        (piece.work.offset - piece.origin) * piece.work.elements();
    const auto values = std::make_shared<std::vector<double>>(
        piece.work.count * piece.work.elements());
    GAMMAD_RETURN_IF_ERROR(array(start, *values));
    array = [values, start](uint64_t first, std::span<double> out) {
      return ColumnOf(*values)(first - start, out);
    };
  }
  return absl::OkStatus();
}

class SpreadTransfer final : public Transfer {
 public:
  SpreadTransfer(std::shared_ptr<const Daemons> daemons,
                 std::shared_ptr<Cancellation> cancellation, ServingGpus& gpus,
                 PendingWork pending)
      : rest_(std::move(pending)),
        spread_(std::move(daemons), std::move(cancellation), gpus, 2,
                [this] { return Cut(); }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    GAMMAD_ASSIGN_OR_RETURN(held_, spread_.Next());
    if (!held_) return std::nullopt;
    return Batch{held_->work.offset, held_->work.count, held_->bytes,
                 held_->devices};
  }

 private:
  absl::StatusOr<Spread<SamplePiece>::Fetcher> Cut() {
    if (!more_) return nullptr;
    PendingWork piece = rest_;
    piece.result = nullptr;  // Two daemons may race for it.
    piece.work.count = std::min(
        rest_.work.count,
        WholeBatches(SamplesWorth(1 << 19, rest_.work), rest_.options.batch));
    GAMMAD_RETURN_IF_ERROR(CopyArrays(piece));
    rest_.work.offset += piece.work.count;
    rest_.work.count -= piece.work.count;
    rest_.resumed = true;
    more_ = rest_.work.count != 0;
    return [piece](const Connection& connection) {
      return FetchPiece(connection, piece);
    };
  }

  PendingWork rest_;
  bool more_ = true;
  std::optional<SamplePiece> held_;
  Spread<SamplePiece> spread_;
};

}  // namespace

std::unique_ptr<Transfer> StartSpreadTransfer(
    std::shared_ptr<const Daemons> daemons,
    std::shared_ptr<Cancellation> cancellation, ServingGpus& gpus,
    const PendingWork& pending) {
  return std::make_unique<SpreadTransfer>(
      std::move(daemons), std::move(cancellation), gpus, pending);
}

}  // namespace gammad
