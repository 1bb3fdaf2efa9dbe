#include "proto/convert.h"

#include "absl/base/call_once.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "grpc/grpc.h"

namespace gammad {

void KeepGrpcAlive() {
  static absl::once_flag once;
  absl::call_once(once, grpc_init);
}

absl::StatusOr<Work> FromProto(const v1::Spec& message,
                               std::span<const ArrayName> arrays) {
  if (message.algorithm() != 0) {
    GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(message.algorithm()));
  }
  if (!v1::Dtype_IsValid(message.dtype())) {
    return absl::InvalidArgumentError(
        absl::StrCat("dtype is ", message.dtype(),
                     "; it must be DTYPE_F64, DTYPE_F32, DTYPE_F16, DTYPE_BF16 "
                     "or DTYPE_I64"));
  }
  Work work = {.seed = message.has_seed() ? message.seed() : DrawSeed(),
               .stream = message.stream(),
               .offset = message.offset(),
               .count = message.count(),
               .log = message.log(),
               .width = message.width()};
  if (message.has_component()) work.component = message.component();
  if (work.width > kMaxElements) {
    return absl::InvalidArgumentError(absl::StrCat(
        "width is ", work.width, "; a daemon takes at most ", kMaxElements));
  }
  GAMMAD_RETURN_IF_ERROR(ReadOperands(message, arrays, work));
  work.dtype = message.dtype() == v1::DTYPE_UNSPECIFIED
                   ? InfoOf(work.distribution).default_dtype()
                   : static_cast<Dtype>(message.dtype() - v1::DTYPE_F64);
  GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
  return work;
}

v1::Spec ToProto(const Work& work) {
  v1::Spec message;
  WriteOperands(work, message);
  message.set_count(work.count);
  message.set_seed(work.seed);
  message.set_stream(work.stream);
  message.set_offset(work.offset);
  message.set_dtype(
      static_cast<v1::Dtype>(v1::DTYPE_F64 + static_cast<int>(work.dtype)));
  message.set_log(work.log);
  message.set_width(work.width);
  if (work.component) message.set_component(*work.component);
  message.set_algorithm(kAlgorithmVersion);
  return message;
}

Node FromProto(const v1::MomentsNode& message) {
  return {message.offset(),
          {message.count(), message.zeros(), message.infinities(),
           message.min(), message.max(), message.mean_high(),
           message.mean_low(), message.m2(), message.m3(), message.m4()}};
}

v1::MomentsNode ToProto(const Node& node) {
  v1::MomentsNode message;
  message.set_offset(node.offset);
  message.set_count(node.summary.count);
  message.set_zeros(node.summary.zeros);
  message.set_infinities(node.summary.infinities);
  message.set_min(node.summary.min);
  message.set_max(node.summary.max);
  message.set_mean_high(node.summary.mean_high);
  message.set_mean_low(node.summary.mean_low);
  message.set_m2(node.summary.m2);
  message.set_m3(node.summary.m3);
  message.set_m4(node.summary.m4);
  return message;
}

absl::StatusOr<TallyPlan> FromProto(const v1::TallyRequest& message) {
  if (message.lasts_size() != message.firsts_size() ||
      message.shifts_size() != message.firsts_size())
    return absl::InvalidArgumentError(
        "firsts, lasts and shifts must have one length");
  std::vector<KeyWindow> windows(message.firsts_size());
  for (int i = 0; i < message.firsts_size(); ++i)
    windows[i] = {message.firsts(i), message.lasts(i), message.shifts(i)};
  return MakeTallyPlan(windows);
}

void ToProto(const TallyPlan& plan, v1::TallyRequest& message) {
  for (const KeyWindow& window : std::span(plan.windows, plan.count)) {
    message.add_firsts(window.first);
    message.add_lasts(window.last);
    message.add_shifts(window.shift);
  }
}

absl::StatusOr<SlotTotals> FromProto(const v1::TallyResponse& message) {
  const int size = message.slots_size();
  if (message.counts_size() != size || message.low_sums_size() != size ||
      message.high_sums_size() != size)
    return absl::DataLossError(
        "the daemon sent a tally whose lists differ in length");
  SlotTotals totals(size);
  for (int i = 0; i < size; ++i)
    totals[i] = {message.slots(i), message.counts(i),
                 absl::MakeUint128(message.high_sums(i), message.low_sums(i))};
  return totals;
}

void ToProto(const SlotTotals& totals, v1::TallyResponse& message) {
  for (const SlotTotal& total : totals) {
    message.add_slots(total.slot);
    message.add_counts(total.count);
    message.add_low_sums(absl::Uint128Low64(total.sum));
    message.add_high_sums(absl::Uint128High64(total.sum));
  }
}

}  // namespace gammad
