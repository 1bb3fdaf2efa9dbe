#include "proto/summaries.h"

#include "common/status_macros.h"
#include "kernels/summaries/binning.h"

namespace gammad {

void WriteQuestion(const MomentsAccumulator&, v1::MomentsRequest&) {}

absl::StatusOr<std::shared_ptr<MomentsAccumulator>> ReadQuestion(
    const v1::MomentsRequest&, const Work& work) {
  return std::make_shared<MomentsAccumulator>(work);
}

void WriteReply(const MomentsAccumulator& sum, v1::MomentsResponse& reply) {
  const Moments moments = MomentsOf(sum.state().Root());
  reply.set_count(moments.count);
  reply.set_zeros(moments.zeros);
  reply.set_infinities(moments.infinities);
  if (moments.mean) reply.set_mean(*moments.mean);
  if (moments.variance) reply.set_variance(*moments.variance);
  if (moments.skewness) reply.set_skewness(*moments.skewness);
  if (moments.excess_kurtosis)
    reply.set_excess_kurtosis(*moments.excess_kurtosis);
  if (moments.standard_error) reply.set_standard_error(*moments.standard_error);
  if (moments.min) reply.set_min(*moments.min);
  if (moments.max) reply.set_max(*moments.max);
  for (const auto& [offset, sums] : sum.state().subtrees()) {
    v1::MomentsNode& message = *reply.add_state();
    message.set_offset(offset);
    message.set_count(sums.count);
    message.set_zeros(sums.zeros);
    message.set_infinities(sums.infinities);
    message.set_min(sums.min);
    message.set_max(sums.max);
    message.set_mean_high(sums.mean_high);
    message.set_mean_low(sums.mean_low);
    message.set_m2(sums.m2);
    message.set_m3(sums.m3);
    message.set_m4(sums.m4);
  }
}

absl::Status AddReply(const v1::MomentsResponse& reply, Range range,
                      MomentsAccumulator& sum) {
  MomentsState state;
  for (const v1::MomentsNode& m : reply.state()) {
    GAMMAD_RETURN_IF_ERROR(
        state.Append({m.offset(),
                      {m.count(), m.zeros(), m.infinities(), m.min(), m.max(),
                       m.mean_high(), m.mean_low(), m.m2(), m.m3(), m.m4()}}));
  }
  return sum.Add(range, std::move(state));
}

void WriteQuestion(const HistogramAccumulator& sum,
                   v1::HistogramRequest& request) {
  request.mutable_edges()->Add(sum.edges().begin(), sum.edges().end());
}

absl::StatusOr<std::shared_ptr<HistogramAccumulator>> ReadQuestion(
    const v1::HistogramRequest& request, const Work& work) {
  GAMMAD_ASSIGN_OR_RETURN(
      auto binning,
      MakeBinning(std::span(request.edges().data(), request.edges().size())));
  return std::make_shared<HistogramAccumulator>(work, std::move(binning));
}

void WriteReply(const HistogramAccumulator& sum, v1::HistogramResponse& reply) {
  const std::vector<uint64_t>& counts = sum.counts();
  reply.set_below(counts.front());
  reply.mutable_counts()->Add(counts.begin() + 1, counts.end() - 1);
  reply.set_above(counts.back());
}

absl::Status AddReply(const v1::HistogramResponse& reply, Range,
                      HistogramAccumulator& sum) {
  std::vector<uint64_t> counts = {reply.below()};
  counts.insert(counts.end(), reply.counts().begin(), reply.counts().end());
  counts.push_back(reply.above());
  return sum.Add(counts);
}

void WriteQuestion(const TallyAccumulator& sum, v1::TallyRequest& request) {
  const TallyPlan& plan = sum.plan();
  for (const KeyWindow& window : std::span(plan.windows, plan.count)) {
    request.add_firsts(window.first);
    request.add_lasts(window.last);
    request.add_shifts(window.shift);
  }
}

absl::StatusOr<std::shared_ptr<TallyAccumulator>> ReadQuestion(
    const v1::TallyRequest& request, const Work& work) {
  if (request.lasts_size() != request.firsts_size() ||
      request.shifts_size() != request.firsts_size())
    return absl::InvalidArgumentError(
        "firsts, lasts and shifts must have one length");
  std::vector<KeyWindow> windows(request.firsts_size());
  for (int i = 0; i < request.firsts_size(); ++i)
    windows[i] = {request.firsts(i), request.lasts(i), request.shifts(i)};
  GAMMAD_ASSIGN_OR_RETURN(const SharedPlan plan, MakeTallyPlan(windows));
  return std::make_shared<TallyAccumulator>(work, plan);
}

void WriteReply(const TallyAccumulator& sum, v1::TallyResponse& reply) {
  for (const SlotTotal& total : sum.totals()) {
    reply.add_slots(total.slot);
    reply.add_counts(total.count);
    reply.add_low_sums(absl::Uint128Low64(total.sum));
    reply.add_high_sums(absl::Uint128High64(total.sum));
  }
}

absl::Status AddReply(const v1::TallyResponse& reply, Range,
                      TallyAccumulator& sum) {
  const int size = reply.slots_size();
  if (reply.counts_size() != size || reply.low_sums_size() != size ||
      reply.high_sums_size() != size)
    return absl::DataLossError(
        "the daemon sent a tally whose lists differ in length");
  SlotTotals totals(size);
  for (int i = 0; i < size; ++i)
    totals[i] = {reply.slots(i), reply.counts(i),
                 absl::MakeUint128(reply.high_sums(i), reply.low_sums(i))};
  return sum.Add(totals);
}

void WriteReply(const QuantilesResult& result, v1::QuantilesResponse& reply) {
  reply.mutable_values()->Add(result.values.begin(), result.values.end());
  reply.mutable_shortfalls()->Add(result.shortfalls.begin(),
                                  result.shortfalls.end());
  for (const auto& [low, high] : result.intervals) {
    reply.add_lows(low);
    reply.add_highs(high);
  }
  reply.set_passes(result.passes);
}

}  // namespace gammad
