#include "client/generator.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "client/nodes.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"

namespace gammad {
namespace {

// A run never has more fetched than it has used, so a change wastes at most
// half.
constexpr uint64_t kShortRun = 64;
constexpr uint64_t kLongRun = 1 << 21;
constexpr uint64_t kMostBuffered = 1 << 14;

bool IsPlain(double x) {
  return x >= std::numeric_limits<double>::min() &&
         x <= std::numeric_limits<double>::max();
}

}  // namespace

Generator::Generator(Client client, const Position& start)
    : client_(std::move(client)),
      position_(start),
      keys_(KeysOf(start.seed, start.stream)),
      run_start_(start.offset) {}

Request Generator::RequestFor(const Gamma& gamma, uint64_t count) const {
  return {gamma.shape,    gamma.scale,        gamma.rate,       count,
          position_.seed, position_.stream,   position_.offset, Dtype::kF64,
          gamma.log,      position_.algorithm};
}

void Generator::EndRun() {
  run_start_ = position_.offset;
  ready_ = fetched_ = {};
  reader_.reset();
}

absl::Status Generator::Skip(uint64_t count) {
  GAMMAD_RETURN_IF_ERROR(CheckIndices(position_.offset, count));
  position_.offset += count;
  EndRun();
  return absl::OkStatus();
}

absl::StatusOr<double> Generator::NextSlowly(const Gamma& gamma) {
  const cpu::LoneSample sample = {
      kGamma,
      {gamma.shape, gamma.rate.value_or(gamma.scale.value_or(1))},
      gamma.rate ? 2U : 0U,
      gamma.log};
  // The full check takes longer than a sample.
  if (!IsPlain(sample.scalars[0]) || !IsPlain(sample.scalars[1]) ||
      (gamma.scale && gamma.rate) || position_.offset >= kIndexLimit ||
      position_.algorithm != kAlgorithmVersion) {
    GAMMAD_RETURN_IF_ERROR(Resolve(RequestFor(gamma, 1)).status());
  }
  if (gamma != gamma_) {
    gamma_ = gamma;
    EndRun();
  }
  if (position_.offset - run_start_ < kShortRun)
    return cpu::SampleAt(keys_, position_.offset++, sample);
  if (const absl::Status status = Prefetch(); !status.ok()) {
    fetched_ = {};
    reader_.reset();
    return status;
  }
  return Pop();
}

absl::Status Generator::Prefetch() {
  const uint64_t run = position_.offset - run_start_;
  const uint64_t left = kIndexLimit - position_.offset;
  if (run < kLongRun) {
    buffer_.resize(std::min({run, kMostBuffered, left}));
    GAMMAD_RETURN_IF_ERROR(
        client_.Fill(RequestFor(gamma_, 0), std::span(buffer_)).status());
    ready_ = buffer_;
    return absl::OkStatus();
  }
  GAMMAD_RETURN_IF_ERROR(CheckNotForked());
  if (reader_ == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(reader_, client_.Sample(RequestFor(gamma_, left)));
  }
  if (fetched_.empty()) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader_->Next());
    if (!batch) return absl::DataLossError("the daemon ended the stream early");
    fetched_ = {reinterpret_cast<const double*>(batch->data.data()),
                batch->count};
  }
  // Copied, since a forked child would see its parent's ring change under it.
  const auto piece =
      fetched_.first(std::min<size_t>(fetched_.size(), kMostBuffered));
  buffer_.assign(piece.begin(), piece.end());
  fetched_ = fetched_.subspan(piece.size());
  ready_ = buffer_;
  return absl::OkStatus();
}

}  // namespace gammad
