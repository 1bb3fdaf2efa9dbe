#include "stats/verify.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"
#include "stats/checks/extreme_checks.h"
#include "stats/checks/moment_checks.h"
#include "stats/checks/order_checks.h"
#include "stats/checks/value_checks.h"

namespace gammad::stats {
namespace {

constexpr size_t kReferenceShapes = 4;

// The method changes at shape 1, and again just above 256.
constexpr std::array kShapes = {1.1644, 1.4164, 2.3335, 10.076, 0.001,
                                0.01,   0.05,   0.5,    0.8,    1.0,
                                256.0,  1000.0, 1e6,    1e9,    1e12};

// Notes the first sample, if any, in which the bytes differ.
void NoteMismatch(const Work& work, std::span<const std::byte> found,
                  std::span<const std::byte> wanted,
                  std::vector<std::string>& notes) {
  const size_t at = std::ranges::mismatch(found, wanted).in1 - found.begin();
  if (at == found.size()) return;
  notes.push_back(absl::StrCat(
      NameOf(work.dtype), " sample ", work.offset + at / SampleBytes(work),
      " of seed ", work.seed, " and stream ", work.stream));
}

}  // namespace

std::span<const double> DefaultShapes() { return kShapes; }

std::vector<Work> MakeSweep(std::span<const double> shapes, uint64_t count,
                            uint64_t seed) {
  std::vector<Work> sweep;
  for (const double shape : shapes) {
    const bool reference =
        std::count(kShapes.begin(), kShapes.begin() + kReferenceShapes, shape);
    sweep.push_back({.operands = {{{shape}, {reference ? 1 : 1.0 / 3}}},
                     .seed = seed,
                     .stream = 2 * sweep.size(),
                     .count = count,
                     .log = shape < 0.05});
  }
  return sweep;
}

std::vector<Work> MakeFamilySweep(DistributionNumber distribution,
                                  uint64_t count, uint64_t seed,
                                  uint64_t stream) {
  const DistributionInfo& info = InfoOf(distribution);
  std::vector<Work> sweep;
  for (const auto& [example, factor] :
       {std::pair(0, 1.0), {1, 1.0}, {0, 0.01}, {0, 1000.0}}) {
    Work work = {.distribution = distribution,
                 .seed = seed,
                 .stream = stream + 2 * sweep.size(),
                 .count = count,
                 .log = info.has_log() && factor < 1};
    for (size_t k = 0; const Parameter& parameter : info.parameters()) {
      const bool scales =
          parameter.range.whole || (parameter.range.highest == kLargestF64 &&
                                    parameter.range.lowest >= 0);
      work.operands[k++].scalar =
          parameter.examples[example] * (scales ? factor : 1);
    }
    if (info.has_rows()) {
      // These five add up to 7.5 alpha.
      const double alpha =
          info.has_counts() ? 1 / 7.5 : work.operands[0].scalar;
      work.row = std::make_shared<const std::vector<double>>(
          std::vector{2 * alpha, alpha, alpha / 2, 3 * alpha, alpha});
      work.operands[0].form = Operand::Form::kRow;
      work.width = work.row->size();
      work.component = 1 + example;
    }
    sweep.push_back(std::move(work));
  }
  return sweep;
}

CaseTest::CaseTest(const Work& work, size_t cases)
    : work_(work), cases_(cases), count_checks_(work) {}

// These values cross to the host and are sorted, so they are a part of all.
std::vector<Work> CaseTest::SequenceWorks() const {
  std::vector<Work> works(3, work_);
  works[0].count = std::min(
      work_.count, std::clamp<uint64_t>(work_.count / 4, 1 << 20, 1 << 25));
  works[1].count = works[2].count = works[0].count / 2;
  ++works[1].seed;
  ++works[2].stream;
  return works;
}

absl::StatusOr<Check> CaseTest::CompareBytes(Subject& subject,
                                             const Sequences& found) {
  std::vector<std::string> notes;
  const std::vector<Work> works = SequenceWorks();
  for (size_t i = 0; i < works.size(); ++i) {
    if (of_cpu_.size() == i)
      cpu::Fill(JobFor(works[i]), of_cpu_.emplace_back(works[i].count).data());
    NoteMismatch(works[i], std::as_bytes(std::span(found[i])),
                 std::as_bytes(std::span(of_cpu_[i])), notes);
  }
  // Every dtype, where the index outgrows 32 bits.
  std::vector<Dtype> dtypes(kDtypes.begin(), kDtypes.end());
  if (HasCounts(work_)) dtypes.push_back(Dtype::kI64);
  for (const Dtype dtype : dtypes) {
    Work work = work_;
    work.component.reset();
    work.dtype = dtype;
    work.count = 20'000;
    work.offset = (uint64_t{1} << 32) - work.count / 2;
    std::vector<std::byte> bytes(BytesOf(work));
    std::vector<std::byte> wanted(bytes.size());
    GAMMAD_RETURN_IF_ERROR(subject.Fill(work, bytes.data()));
    cpu::Fill(JobFor(work), wanted.data());
    NoteMismatch(work, bytes, wanted, notes);
  }
  if (notes.empty()) return Check{"bytes", 1, "same", "equal to the CPU's"};
  return Check{"bytes", 0, "wrong",
               "unlike the CPU's from " + absl::StrJoin(notes, ", and from ")};
}

std::vector<Check> CaseTest::CheckSequences(const Sequences& sequences) const {
  std::vector<double> sorted = sequences[0];
  std::ranges::replace_if(
      sorted, [](double x) { return std::isnan(x); }, HUGE_VAL);
  Sort(sorted);
  const Ranks ranks = RanksOf(sequences[0], sorted);
  return {CheckDuplicates(work_, WhereTiesAreRare(work_, sorted)),
          CheckSerial(ranks),
          CheckCrossed("next seed", ranks, RanksOf(sequences[1], sorted)),
          CheckCrossed("next stream", ranks, RanksOf(sequences[2], sorted))};
}

absl::StatusOr<std::vector<Check>> CaseTest::Run(Subject& subject) {
  GAMMAD_ASSIGN_OR_RETURN(const Moments moments, subject.MomentsOf(work_));
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<uint64_t> counts,
                          subject.Counts(work_, count_checks_.edges()));
  Sequences sequences;
  for (const Work& work : SequenceWorks()) {
    GAMMAD_RETURN_IF_ERROR(
        subject.Fill(work, sequences.emplace_back(work.count).data()));
  }
  GAMMAD_ASSIGN_OR_RETURN(const Check bytes, CompareBytes(subject, sequences));
  // Twelve correct tiles need these only once.
  const bool as_cpu = bytes.p_value != 0;
  if (as_cpu && checks_of_cpu_.empty())
    checks_of_cpu_ = CheckSequences(sequences);

  const bool gamma = work_.distribution == kGamma;
  std::vector<Check> checks =
      gamma ? CheckMoments(work_, CentralMoments::Of(moments))
            : count_checks_.Scores(counts);
  if (gamma && !moments.mean)
    checks[0] = {"mean", 0, "inf", "a value is infinite"};
  std::ranges::move(count_checks_.Run(counts), std::back_inserter(checks));
  const size_t lower_tail = checks.size() - 2;
  std::ranges::move(as_cpu ? checks_of_cpu_ : CheckSequences(sequences),
                    std::back_inserter(checks));
  checks.push_back(bytes);
  Judge(checks, checks.size() * cases_);

  // One impossible value fails its tail. The bytes never raise a false alarm,
  // so the two extremes share their part of the rate.
  const SavedPrecision exact;
  const ExtremeChecks extreme_checks(work_, exact);
  std::array extremes = {
      extreme_checks.Run(Tail::kLower, moments.min.value_or(HUGE_VAL)),
      extreme_checks.Run(Tail::kUpper, moments.max.value_or(HUGE_VAL))};
  Judge(extremes, 2 * checks.size() * cases_);
  for (size_t i = 0; i < extremes.size(); ++i) {
    Check& tail = checks[lower_tail + i];
    if (extremes[i].passed || !tail.passed) continue;
    extremes[i].name = tail.name;
    tail = extremes[i];
  }
  return checks;
}

}  // namespace gammad::stats
