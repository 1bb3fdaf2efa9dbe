// Any bytes as each of the requests: whatever passes validation must be safe to
// run, and give no NaN.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "engine/selection.h"
#include "kernels/cpu/kernel.h"
#include "kernels/summaries/binning.h"
#include "kernels/work/elements.h"
#include "proto/convert.h"
#include "server/pool/ring.h"
#include "server/rpc/broadcasts.h"
#include "server/rpc/requests.h"

namespace gammad {
namespace {

constexpr uint64_t kMost = 64;

void Require(bool condition) {
  if (!condition) std::abort();
}

// A refusal never lets a client's text break a line.
bool Accepted(const absl::Status& status) {
  Require(status.ok() ||
          (absl::IsInvalidArgument(status) &&
           status.message().find('\n') == absl::string_view::npos));
  return status.ok();
}

KernelJob StartOf(const Work& work, uint64_t count) {
  return SliceOf(
      JobFor(work), work.offset,
      std::min({work.count, count, SamplesWorth(kMost, work.width)}));
}

void RequireNumbers(const KernelJob& job,
                    const std::vector<std::byte>& samples) {
  for (size_t i = 0; i < samples.size() / SizeOf(job.dtype); ++i)
    Require(!std::isnan(Widen(job.dtype, samples.data(), i)));
}

// The sanitizer sees a read past the values, at either end of the samples.
void TryBroadcasts(const v1::Spec& spec, const Work& work) {
  const auto broadcasts = ParseBroadcasts(spec, work);
  if (!Accepted(broadcasts.status()) || work.count == 0) return;
  std::vector<double> elements(work.elements());
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!(*broadcasts)->arrays[k]) continue;
    for (const uint64_t sample : {work.offset, work.range().end() - 1})
      (*broadcasts)->Expand(k, sample, work.elements(), elements);
  }
}

void Try(const v1::HistogramRequest& request) {
  Accepted(Selection::Parse(DevicesOf(request.spec())).status());
  const absl::StatusOr<Work> work = FromProto(request.spec());
  if (!Accepted(work.status()) || work->count == 0 || work->ArrayCount() != 0)
    return;
  const KernelJob job = StartOf(*work, kMost);
  std::vector<std::byte> samples(BytesOf(job));
  cpu::Fill(job, samples.data());
  RequireNumbers(job, samples);
  if (work->values() != 1) return;

  const auto& edges = request.edges();
  const auto binning = MakeBinning(std::span(edges.data(), edges.size()));
  if (!Accepted(binning.status())) return;
  std::vector<uint32_t> counts(edges.size() + 1);
  cpu::Histogram(job, **binning, counts.data());
  for (size_t i = 0; i < job.count; ++i) {
    Require(counts[std::upper_bound(edges.begin(), edges.end(),
                                    Widen(job.dtype, samples.data(), i)) -
                   edges.begin()]-- != 0);
  }
}

void Try(const v1::SampleEachRequest& request) {
  const absl::StatusOr<Work> work = WorkOf(request);
  if (!Accepted(work.status()) || work->count == 0) return;
  if (!request.spec().broadcasts().empty())
    return TryBroadcasts(request.spec(), *work);
  const absl::StatusOr<OperandArrays> sent = ArraysOf(*work, request);
  if (!Accepted(sent.status()) || sent->count == 0) return;
  std::array<std::vector<double>, kMostOperands> elements;
  cpu::Arrays arrays = {};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!work->operands[k].is_array()) continue;
    elements[k].resize(sent->count * work->elements());
    arrays[k] =
        static_cast<double*>(std::memcpy(elements[k].data(), sent->data[k],
                                         elements[k].size() * sizeof(double)));
  }
  if (!Accepted(ValidateElements(*work, arrays, sent->count, 0))) return;
  for (size_t k = 0; k < kMostOperands; ++k)
    ResolveElements(work->operands[k], elements[k]);
  const KernelJob job = StartOf(*work, sent->count);
  std::vector<std::byte> samples(BytesOf(job));
  cpu::Fill(job, samples.data(), arrays);
  RequireNumbers(job, samples);
}

void Try(const v1::RingSetup& setup) {
  const absl::StatusOr<Work> work = FromProto(setup.spec(), ArraysIn(setup));
  if (!Accepted(work.status())) return;
  TryBroadcasts(setup.spec(), *work);
  const RingLayout layout = RingLayout::For(
      *work, setup.batch(),
      setup.device_uuid().empty() ? Memory::kHost : Memory::kDevice, 32 << 20);
  // In floating point, which cannot wrap round.
  const double bytes =
      1.0 * layout.slots * layout.slot_samples *
      (1.0 * SampleBytes(*work) + 8.0 * work->ArrayCount() * work->elements());
  Require(bytes > 0 && bytes <= layout.ChargedBytes());
}

template <typename Message>
void TryAs(const uint8_t* data, size_t size) {
  Message message;
  if (!message.ParseFromArray(data, static_cast<int>(size))) return;
  // Few inputs would get past this check, so the rest is tried either way.
  Accepted(CheckFieldsAreKnown(message));
  Try(message);
}

}  // namespace
}  // namespace gammad

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  const google::protobuf::LogSilencer quiet;
#endif
  gammad::TryAs<gammad::v1::HistogramRequest>(data, size);
  gammad::TryAs<gammad::v1::SampleEachRequest>(data, size);
  gammad::TryAs<gammad::v1::RingSetup>(data, size);
  return 0;
}
