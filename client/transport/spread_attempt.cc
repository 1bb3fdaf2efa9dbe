// Batches from several daemons, over gRPC.

#include <algorithm>
#include <vector>

#include "client/spread.h"
#include "client/transport/attempt.h"

namespace gammad {
namespace {

struct SamplePiece {
  Spec spec;
  std::vector<std::byte> bytes;
  std::set<std::string> devices;
};

absl::StatusOr<SamplePiece> FetchPiece(const Connection& connection,
                                       const Order& order) {
  SamplePiece piece = {order.spec, {}, {}};
  const size_t size = SizeOf(order.spec.dtype);
  piece.bytes.reserve(order.spec.count * size);
  for (const auto attempt = StartGrpcAttempt(connection, order);;) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, attempt->Next());
    if (!batch) return piece;
    if (batch->offset != order.spec.offset + piece.bytes.size() / size)
      return absl::DataLossError("it sent a wrong batch");
    piece.bytes.insert(piece.bytes.end(), batch->data.begin(),
                       batch->data.end());
    piece.devices.insert(batch->devices.begin(), batch->devices.end());
  }
}

// A caller's columns are read in order and on the caller's thread, so a piece
// has a copy.
absl::Status CopyColumns(Order& piece) {
  Parameters& columns = piece.options.parameters;
  for (Column* column : {&columns.shapes, &columns.scales, &columns.rates}) {
    if (*column == nullptr) continue;
    const uint64_t start = piece.spec.offset - piece.origin;
    const auto values = std::make_shared<std::vector<double>>(piece.spec.count);
    GAMMAD_RETURN_IF_ERROR((*column)(start, *values));
    *column = [values, start](uint64_t first, std::span<double> out) {
      return ColumnOf(*values)(first - start, out);
    };
  }
  return absl::OkStatus();
}

class SpreadAttempt final : public Attempt {
 public:
  SpreadAttempt(std::shared_ptr<const Nodes> nodes,
                std::shared_ptr<Cancellation> cancellation, Makers& makers,
                Order order)
      : rest_(std::move(order)),
        spread_(std::move(nodes), std::move(cancellation), makers, 2,
                [this] { return Cut(); }) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    GAMMAD_ASSIGN_OR_RETURN(held_, spread_.Next());
    if (!held_) return std::nullopt;
    return Batch{held_->spec.offset, held_->spec.count, held_->bytes,
                 held_->devices};
  }

 private:
  absl::StatusOr<Spread<SamplePiece>::Work> Cut() {
    if (!more_) return nullptr;
    Order piece = rest_;
    piece.spec.count =
        std::min(rest_.spec.count, WholeBatches(1 << 19, rest_.options.batch));
    GAMMAD_RETURN_IF_ERROR(CopyColumns(piece));
    rest_.spec.offset += piece.spec.count;
    rest_.spec.count -= piece.spec.count;
    rest_.resumed = true;
    more_ = rest_.spec.count != 0;
    return [piece](const Connection& connection) {
      return FetchPiece(connection, piece);
    };
  }

  Order rest_;
  bool more_ = true;
  std::optional<SamplePiece> held_;
  Spread<SamplePiece> spread_;
};

}  // namespace

std::unique_ptr<Attempt> StartSpreadAttempt(
    std::shared_ptr<const Nodes> nodes,
    std::shared_ptr<Cancellation> cancellation, Makers& makers,
    const Order& order) {
  return std::make_unique<SpreadAttempt>(
      std::move(nodes), std::move(cancellation), makers, order);
}

}  // namespace gammad
