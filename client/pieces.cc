#include "client/pieces.h"

#include <algorithm>
#include <chrono>

#include "common/status_macros.h"

namespace gammad {

absl::Status InPieces(const Spec& spec, const Progress& progress,
                      absl::FunctionRef<absl::Status(const Spec&)> summarize) {
  constexpr uint64_t kSmallest = uint64_t{1} << 24;
  constexpr std::chrono::milliseconds kQuick(200);
  const uint64_t end = spec.offset + spec.count;
  uint64_t size = 4 * kSmallest;
  Spec piece = spec;
  do {
    // Pieces that end at multiples of their size are whole nodes of the tree.
    piece.count =
        std::min(end, (piece.offset / size + 1) * size) - piece.offset;
    const auto start = std::chrono::steady_clock::now();
    GAMMAD_RETURN_IF_ERROR(summarize(piece));
    const auto took = std::chrono::steady_clock::now() - start;
    if (took < kQuick && piece.count > size / 4) size *= 2;
    if (took > 4 * kQuick && size > kSmallest) size /= 2;
    piece.offset += piece.count;
    if (progress && !progress(piece.offset - spec.offset) &&
        piece.offset < end) {
      return absl::CancelledError("the caller cancelled the summary");
    }
  } while (piece.offset < end);
  return absl::OkStatus();
}

}  // namespace gammad
