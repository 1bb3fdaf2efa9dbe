// The C API's samples by their indices.

#include <cmath>

#include "client/c/calls.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "engine/in_process/few.h"

namespace gammad::c {
namespace {

// Parameter k is `values[k]`, of one element or of one for each index.
absl::Status FillUnchecked(const Position& sequence, DistributionNumber number,
                           std::span<const uint64_t> indices,
                           const std::array<Array, kMostOperands>& values,
                           bool log, double* out) {
  Work work = {number, {}, sequence.seed, sequence.stream};
  work.log = log;
  GivenArrays given = {};
  for (size_t k = 0; k < InfoOf(number).parameters().size(); ++k) {
    work.operands[k].form = Operand::Form::kArray;
    given[k] = &values[k];
  }
  const int64_t dimensions[] = {std::ssize(indices)};
  GAMMAD_ASSIGN_OR_RETURN(StridedWork strided,
                          Broadcast(work, dimensions, given));
  strided.indices = indices.data();
  return FillOnQueue(std::move(strided), out, {.checked = false});
}

// For all that FewSamples leaves to a fill.
double UnusualSample(const Position& at, const cpu::LoneSample& sample) {
  std::array<Array, kMostOperands> values;
  for (size_t k = 0; k < kMostOperands; ++k) values[k] = {&sample.scalars[k]};
  double x = NAN;
  Guard([&] {
    return FillUnchecked(at, sample.distribution, {&at.offset, 1}, values,
                         sample.log, &x);
  });
  return x;
}

}  // namespace
}  // namespace gammad::c

using gammad::c::Guard;

int gammad_fill_at(const gammad_request* request, const uint64_t* indices,
                   void* out, uint64_t count) {
  return Guard(
      [&] {
        const gammad::Samples& samples = request->samples;
        if (!samples.seed || samples.offset != 0)
          return absl::InvalidArgumentError(
              "a request for samples at indices needs a seed, and no offset");
        if (indices == nullptr && count != 0)
          return absl::InvalidArgumentError("indices is NULL");
        const gammad::Position start = {*samples.seed, samples.stream};
        GAMMAD_ASSIGN_OR_RETURN(
            const auto call,
            gammad::c::Call::Of(nullptr, *request, count, &start));
        return call.Fill(out, indices);
      },
      request);
}

double gammad_sample_at(uint64_t seed, uint64_t stream, uint64_t index,
                        const char* distribution, const double* parameters,
                        int log) {
  double x = NAN;
  Guard(
      [&] {
        gammad::cpu::LoneSample sample = {0, {}, 0, log != 0};
        GAMMAD_ASSIGN_OR_RETURN(sample.distribution,
                                gammad::DistributionNamed(distribution));
        const auto& slots = gammad::InfoOf(sample.distribution).slots;
        for (size_t k = 0; k < slots.size() && slots[k].name != nullptr; ++k)
          sample.scalars[k] = parameters[k];
        const gammad::Position at = {seed, stream, index};
        gammad::FewSamples* const few = index < gammad::kIndexLimit
                                            ? gammad::FewSamples::Of(sample)
                                            : nullptr;
        if (few != nullptr) {
          few->Fill(at, 1, &x);
        } else {
          x = gammad::c::UnusualSample(at, sample);
        }
        return absl::OkStatus();
      },
      distribution, parameters);
  return x;
}

void gammad_fortran_samples_at(uint64_t seed, uint64_t stream,
                               const uint64_t* indices, uint64_t count,
                               const char* distribution, const uint64_t* sizes,
                               const double* a, const double* b,
                               const double* c, const double* d, int log,
                               double* out) {
  const std::array given = {a, b, c, d};
  const int code = Guard([&] {
    GAMMAD_ASSIGN_OR_RETURN(const auto number,
                            gammad::DistributionNamed(distribution));
    std::array<gammad::Array, gammad::kMostOperands> values;
    for (size_t k = 0; k < values.size(); ++k)
      values[k] = gammad::ArrayOf(given[k], sizes[k]);
    return gammad::c::FillUnchecked({seed, stream}, number, {indices, count},
                                    values, log != 0, out);
  });
  // A bad index then spoils only its own sample.
  for (uint64_t i = 0; code != GAMMAD_OK && i < count; ++i) {
    std::array<double, gammad::kMostOperands> own = {};
    for (size_t k = 0; k < own.size(); ++k)
      own[k] = sizes[k] == count ? given[k][i]
               : sizes[k] == 1   ? *given[k]
                                 : NAN;
    out[i] = gammad_sample_at(seed, stream, indices[i], distribution,
                              own.data(), log);
  }
}
