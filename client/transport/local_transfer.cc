// Batches that this process makes itself, with the CPU kernel.

#include <algorithm>
#include <vector>

#include "client/transport/transfer.h"
#include "engine/in_process/cpu.h"

namespace gammad {
namespace {

class LocalTransfer final : public Transfer {
 public:
  explicit LocalTransfer(PendingWork pending) : rest_(std::move(pending)) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    PendingWork piece = rest_;
    piece.work.count =
        std::min(rest_.work.count, WholeBatches(1 << 17, rest_.options.batch));
    if (piece.work.count == 0) return std::nullopt;
    bytes_.resize(piece.work.count * SizeOf(piece.work.dtype));
    GAMMAD_RETURN_IF_ERROR(FillHere(piece, bytes_.data()));
    rest_.work.offset += piece.work.count;
    rest_.work.count -= piece.work.count;
    return Batch{piece.work.offset, piece.work.count, bytes_, {kThisProcess}};
  }

 private:
  PendingWork rest_;
  std::vector<std::byte> bytes_;
};

}  // namespace

absl::Status FillHere(const PendingWork& pending, void* out,
                      const Progress& progress) {
  const Work& whole = pending.work;
  // Arrays are fetched a piece at a time, on this thread.
  const uint64_t most = whole.ArrayCount() == 0 ? whole.count : 1 << 20;
  std::array<std::vector<double>, kMostOperands> elements;
  for (uint64_t done = 0; done < whole.count; done += most) {
    if (done != 0 && progress && !progress(done)) return CancelledByCaller();
    StridedWork piece = {whole, {}, {}};
    piece.work.offset += done;
    piece.work.count = std::min(most, whole.count - done);
    piece.extents = {static_cast<int64_t>(piece.work.count)};
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (!whole.operands[k].is_array()) continue;
      elements[k].resize(piece.work.count);
      GAMMAD_RETURN_IF_ERROR(
          pending.FetchArray(k, piece.work.offset, elements[k]));
      piece.arrays[k] = {std::as_bytes(std::span(elements[k])).data(),
                         Dtype::kF64,
                         {sizeof(double)}};
    }
    GAMMAD_RETURN_IF_ERROR(
        FillOnCpu(std::move(piece),
                  static_cast<std::byte*>(out) + done * SizeOf(whole.dtype),
                  {.checked = false,
                   .progress = most == whole.count ? progress : nullptr}));
  }
  return absl::OkStatus();
}

std::unique_ptr<Transfer> StartLocalTransfer(const PendingWork& pending) {
  return std::make_unique<LocalTransfer>(pending);
}

}  // namespace gammad
