// Any bytes as each of the requests: whatever passes validation must be safe to
// run, and give no NaN.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "engine/selection.h"
#include "kernels/binning.h"
#include "kernels/cpu/kernel.h"
#include "kernels/elements.h"
#include "proto/convert.h"
#include "server/pool/ring.h"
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

KernelJob StartOf(const Spec& spec, uint64_t count) {
  return SliceOf(GammaJob(spec), spec.offset,
                 std::min({spec.count, count, kMost}));
}

void RequireNumbers(const KernelJob& job,
                    const std::vector<std::byte>& samples) {
  for (size_t i = 0; i < job.count; ++i)
    Require(!std::isnan(Widen(job.dtype, samples.data(), i)));
}

void Try(const v1::HistogramRequest& request) {
  Accepted(Selection::Parse(DevicesOf(request.spec())).status());
  const absl::StatusOr<Spec> spec = FromProto(request.spec());
  if (!Accepted(spec.status()) || spec->count == 0) return;
  const KernelJob job = StartOf(*spec, kMost);
  std::vector<std::byte> samples(BytesOf(job));
  cpu::Fill(job, samples.data());
  RequireNumbers(job, samples);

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
  const absl::StatusOr<OperandArrays> fed = ElementsOf(request);
  if (!Accepted(fed.status()) || fed->count == 0) return;
  const absl::StatusOr<Spec> spec = FromProto(request.spec(), fed->columns);
  if (!Accepted(spec.status())) return;
  std::vector<double> shapes(fed->count, spec->shape);
  std::vector<double> scales(fed->count, spec->scale);
  if (fed->columns.shapes &&
      !Accepted(ImportElements(Parameter::kShape, fed->shapes, shapes, 0)))
    return;
  if (fed->columns.scales &&
      !Accepted(ImportElements(Parameter::kScale, fed->scales, scales, 0)))
    return;
  if (fed->columns.rates &&
      !Accepted(ImportElements(Parameter::kRate, fed->scales, scales, 0)))
    return;
  const KernelJob job = StartOf(*spec, fed->count);
  std::vector<std::byte> samples(BytesOf(job));
  cpu::FillEach(job, {shapes.data(), scales.data(), {1, 1}}, samples.data());
  RequireNumbers(job, samples);
}

void Try(const v1::RingSetup& setup) {
  const Columns columns = {setup.shapes(), setup.scales(), setup.rates()};
  const absl::StatusOr<Spec> spec = FromProto(setup.spec(), columns);
  if (!Accepted(spec.status())) return;
  const RingLayout layout = RingLayout::For(
      *spec, setup.batch(),
      setup.device_uuid().empty() ? Memory::kHost : Memory::kDevice, columns,
      32 << 20);
  // In floating point, which cannot wrap round.
  const double bytes = 1.0 * layout.slots * layout.slot_samples *
                       (SizeOf(spec->dtype) + 8 * columns.count());
  Require(bytes > 0 && bytes <= layout.ChargedBytes());
}

template <typename Message>
void TryAs(const uint8_t* data, size_t size) {
  if (Message message; message.ParseFromArray(data, static_cast<int>(size)))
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
