#include "stats/verify.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/gamma_spec.h"
#include "stats/extreme_checks.h"
#include "stats/moment_checks.h"
#include "stats/order_checks.h"
#include "stats/value_checks.h"

namespace gammad::stats {
namespace {

constexpr size_t kReferenceShapes = 4;

// The method changes at shape 1, and again just above 256.
constexpr std::array kShapes = {1.1644, 1.4164, 2.3335, 10.076, 0.001,
                                0.01,   0.05,   0.5,    0.8,    1.0,
                                256.0,  1000.0, 1e6,    1e9,    1e12};

// Notes the first sample, if any, in which the bytes differ.
void NoteMismatch(const Spec& spec, std::span<const std::byte> found,
                  std::span<const std::byte> wanted,
                  std::vector<std::string>& notes) {
  const size_t at = std::ranges::mismatch(found, wanted).in1 - found.begin();
  if (at == found.size()) return;
  notes.push_back(absl::StrCat(
      NameOf(spec.dtype), " sample ", spec.offset + at / SizeOf(spec.dtype),
      " of seed ", spec.seed, " and stream ", spec.stream));
}

}  // namespace

std::span<const double> DefaultShapes() { return kShapes; }

std::vector<Spec> MakeSweep(std::span<const double> shapes, uint64_t count,
                            uint64_t seed) {
  std::vector<Spec> sweep;
  for (const double shape : shapes) {
    const bool reference =
        std::count(kShapes.begin(), kShapes.begin() + kReferenceShapes, shape);
    sweep.push_back({.shape = shape,
                     .scale = reference ? 1 : 1.0 / 3,
                     .seed = seed,
                     .stream = 2 * sweep.size(),
                     .count = count,
                     .log = shape < 0.05});
  }
  return sweep;
}

ShapeTest::ShapeTest(const Spec& spec, size_t shapes)
    : spec_(spec), shapes_(shapes), count_checks_(spec) {}

// These values cross to the host and are sorted, so they are a part of all.
std::vector<Spec> ShapeTest::SequenceSpecs() const {
  std::vector<Spec> specs(3, spec_);
  specs[0].count = std::min(
      spec_.count, std::clamp<uint64_t>(spec_.count / 4, 1 << 20, 1 << 25));
  specs[1].count = specs[2].count = specs[0].count / 2;
  ++specs[1].seed;
  ++specs[2].stream;
  return specs;
}

absl::StatusOr<Check> ShapeTest::CompareBytes(Subject& subject,
                                              const Sequences& found) {
  std::vector<std::string> notes;
  const std::vector<Spec> specs = SequenceSpecs();
  for (size_t i = 0; i < specs.size(); ++i) {
    if (of_cpu_.size() == i)
      cpu::Fill(GammaJob(specs[i]),
                of_cpu_.emplace_back(specs[i].count).data());
    NoteMismatch(specs[i], std::as_bytes(std::span(found[i])),
                 std::as_bytes(std::span(of_cpu_[i])), notes);
  }
  // Every dtype, where the index outgrows 32 bits.
  for (const Dtype dtype : kDtypes) {
    Spec spec = spec_;
    spec.dtype = dtype;
    spec.count = 20'000;
    spec.offset = (uint64_t{1} << 32) - spec.count / 2;
    std::vector<std::byte> bytes(spec.count * SizeOf(dtype));
    std::vector<std::byte> wanted(bytes.size());
    GAMMAD_RETURN_IF_ERROR(subject.Fill(spec, bytes.data()));
    cpu::Fill(GammaJob(spec), wanted.data());
    NoteMismatch(spec, bytes, wanted, notes);
  }
  if (notes.empty()) return Check{"bytes", 1, "same", "equal to the CPU's"};
  return Check{"bytes", 0, "wrong",
               "unlike the CPU's from " + absl::StrJoin(notes, ", and from ")};
}

std::vector<Check> ShapeTest::CheckSequences(const Sequences& sequences) const {
  std::vector<double> sorted = sequences[0];
  std::ranges::replace_if(
      sorted, [](double x) { return std::isnan(x); }, HUGE_VAL);
  Sort(sorted);
  const Ranks ranks = RanksOf(sequences[0], sorted);
  return {CheckDuplicates(spec_.dtype, sorted), CheckSerial(ranks),
          CheckCrossed("next seed", ranks, RanksOf(sequences[1], sorted)),
          CheckCrossed("next stream", ranks, RanksOf(sequences[2], sorted))};
}

absl::StatusOr<std::vector<Check>> ShapeTest::Run(Subject& subject) {
  GAMMAD_ASSIGN_OR_RETURN(const Moments moments, subject.MomentsOf(spec_));
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<uint64_t> counts,
                          subject.Counts(spec_, count_checks_.edges()));
  Sequences sequences;
  for (const Spec& spec : SequenceSpecs()) {
    GAMMAD_RETURN_IF_ERROR(
        subject.Fill(spec, sequences.emplace_back(spec.count).data()));
  }
  GAMMAD_ASSIGN_OR_RETURN(const Check bytes, CompareBytes(subject, sequences));
  // Twelve correct tiles need these only once.
  const bool as_cpu = bytes.p_value != 0;
  if (as_cpu && checks_of_cpu_.empty())
    checks_of_cpu_ = CheckSequences(sequences);

  std::vector<Check> checks = CheckMoments(spec_, CentralMoments::Of(moments));
  if (!moments.mean) checks[0] = {"mean", 0, "inf", "a value is infinite"};
  std::ranges::move(count_checks_.Run(counts), std::back_inserter(checks));
  const size_t lower_tail = checks.size() - 2;
  std::ranges::move(as_cpu ? checks_of_cpu_ : CheckSequences(sequences),
                    std::back_inserter(checks));
  checks.push_back(bytes);
  Judge(checks, checks.size() * shapes_);

  // One impossible value fails its tail. The bytes never raise a false alarm,
  // so the two extremes share their part of the rate.
  const SavedPrecision exact;
  const ExtremeChecks extreme_checks(spec_, exact);
  std::array extremes = {
      extreme_checks.Run(Tail::kLower, moments.min.value_or(HUGE_VAL)),
      extreme_checks.Run(Tail::kUpper, moments.max.value_or(HUGE_VAL))};
  Judge(extremes, 2 * checks.size() * shapes_);
  for (size_t i = 0; i < extremes.size(); ++i) {
    Check& tail = checks[lower_tail + i];
    if (extremes[i].passed || !tail.passed) continue;
    extremes[i].name = tail.name;
    tail = extremes[i];
  }
  return checks;
}

}  // namespace gammad::stats
