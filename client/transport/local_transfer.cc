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

absl::Status FillHere(const PendingWork& pending, void* out) {
  const Work& work = pending.work;
  if (work.count == 0) return absl::OkStatus();
  std::array<std::vector<double>, kMostOperands> elements;
  cpu::Arrays arrays = {};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!work.operands[k].is_array()) continue;
    elements[k].resize(work.count);
    GAMMAD_RETURN_IF_ERROR(pending.FetchArray(k, work.offset, elements[k]));
    ResolveElements(work.operands[k], elements[k]);
    arrays[k] = elements[k].data();
  }
  cpu::Fill(JobFor(work), out, arrays);
  return absl::OkStatus();
}

std::unique_ptr<Transfer> StartLocalTransfer(const PendingWork& pending) {
  return std::make_unique<LocalTransfer>(pending);
}

}  // namespace gammad
