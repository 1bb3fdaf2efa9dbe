// Batches that this process makes itself, with the CPU kernel.

#include <algorithm>
#include <vector>

#include "client/transport/transfer.h"
#include "engine/in_process/cpu.h"
#include "engine/in_process/threads.h"

namespace gammad {
namespace {

class LocalTransfer final : public Transfer {
 public:
  explicit LocalTransfer(PendingWork pending) : rest_(std::move(pending)) {}

  absl::StatusOr<std::optional<Batch>> Next() override {
    PendingWork piece = rest_;
    piece.work.count = std::min(
        rest_.work.count,
        WholeBatches(SamplesWorth(1 << 17, rest_.work), rest_.options.batch));
    if (piece.work.count == 0) return std::nullopt;
    bytes_.resize(BytesOf(piece.work));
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
  const uint64_t most = whole.ArrayCount() == 0
                            ? whole.count
                            : SamplesWorth(1 << 20, whole.width);
  std::array<std::vector<double>, kMostOperands> elements;
  for (uint64_t done = 0; done < whole.count; done += most) {
    if (done != 0 && progress && !progress(done)) return CancelledByCaller();
    StridedWork piece = {whole, {}, {}};
    piece.work.offset += done;
    piece.work.count = std::min(most, whole.count - done);
    piece.extents = {static_cast<int64_t>(piece.work.count)};
    const auto room = [&](size_t k) {
      elements[k].resize(piece.work.count * whole.elements());
      constexpr int64_t kStride = sizeof(double);
      piece.arrays[k] = {std::as_bytes(std::span(elements[k])).data(),
                         Dtype::kF64,
                         {kStride * whole.elements()},
                         kStride};
      return elements[k].data();
    };
    if (whole.ArrayCount() != 0)
      GAMMAD_RETURN_IF_ERROR(
          pending.FetchArrays(piece.work.offset, piece.work.count, room));
    GAMMAD_RETURN_IF_ERROR(
        FillOnCpu(std::move(piece),
                  static_cast<std::byte*>(out) + done * SampleBytes(whole),
                  {.checked = false,
                   .progress = most == whole.count ? progress : nullptr}));
  }
  return absl::OkStatus();
}

std::unique_ptr<Transfer> StartLocalTransfer(const PendingWork& pending) {
  return std::make_unique<LocalTransfer>(pending);
}

}  // namespace gammad
