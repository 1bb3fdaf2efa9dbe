// Batches that this process makes itself, with the CPU kernel.

#include <algorithm>
#include <vector>

#include "client/transport/transfer.h"
#include "kernels/cpu/kernel.h"
#include "kernels/elements.h"

namespace gammad {
namespace {

class LocalTransfer final : public Transfer {
 public:
  explicit LocalTransfer(PendingWork pending) : rest_(std::move(pending)) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    PendingWork piece = rest_;
    piece.spec.count =
        std::min(rest_.spec.count, WholeBatches(1 << 17, rest_.options.batch));
    if (piece.spec.count == 0) return std::nullopt;
    bytes_.resize(piece.spec.count * SizeOf(piece.spec.dtype));
    GAMMAD_RETURN_IF_ERROR(FillHere(piece, bytes_.data()));
    rest_.spec.offset += piece.spec.count;
    rest_.spec.count -= piece.spec.count;
    return Batch{piece.spec.offset, piece.spec.count, bytes_, {kThisProcess}};
  }

 private:
  PendingWork rest_;
  std::vector<std::byte> bytes_;
};

}  // namespace

absl::Status FillHere(const PendingWork& pending, void* out) {
  const Spec& spec = pending.spec;
  const Parameters& columns = pending.options.parameters;
  if (spec.count == 0) return absl::OkStatus();
  if (columns.empty()) {
    cpu::Fill(MakeJob(spec), out);
    return absl::OkStatus();
  }
  const Strides strides = {columns.shapes ? 1U : 0U,
                           columns.scales || columns.rates ? 1U : 0U};
  std::vector<double> shapes(strides.shapes == 0 ? 1 : spec.count, spec.shape);
  std::vector<double> scales(strides.scales == 0 ? 1 : spec.count, spec.scale);
  GAMMAD_RETURN_IF_ERROR(pending.FetchParameters(spec.offset, shapes, scales));
  if (columns.rates) RatesToScales(scales);
  cpu::FillEach(MakeJob(spec), {shapes.data(), scales.data(), strides}, out);
  return absl::OkStatus();
}

std::unique_ptr<Transfer> StartLocalTransfer(const PendingWork& pending) {
  return std::make_unique<LocalTransfer>(pending);
}

}  // namespace gammad
