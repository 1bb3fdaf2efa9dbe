// How far values were rounded when they were saved as text. That is read from
// the values themselves, so it also holds for an array that was loaded from
// text.

#ifndef GAMMAD_STATS_CHECKS_SAVED_PRECISION_H_
#define GAMMAD_STATS_CHECKS_SAVED_PRECISION_H_

#include <span>
#include <string>
#include <vector>

#include "kernels/exact/number_format.h"
#include "kernels/work/kernel_job.h"
#include "kernels/work/work.h"

namespace gammad::stats {

// The dtype's value that is nearest to x, or x itself beyond the dtype's range.
double NearestOf(Dtype dtype, double x);

// The dtype that values from a text file had before they were saved: the
// narrowest that explains their digits. Seven digits or fewer cannot tell f32
// from f64, and give f32, whose checks any sound sampler passes.
// Counts keep the work's dtype unless they are too large for the narrower one
// to hold exactly.
Dtype DtypeBehindText(std::span<const double> values, const Work& work);

// Whether f64 values have been through text that rounded them.
bool WereRoundedAsText(std::span<const double> values);

// The decimal numbers that values were rounded to, after they had been rounded
// to their dtype. It knows a fixed number of decimals, as from %.5f, and of
// significant digits, as from %.7g, and formats that change with the power of
// ten, as spreadsheets have.
class SavedPrecision {
 public:
  // No rounding beyond the dtype's.
  SavedPrecision() = default;

  // The values are of the dtype, and none is NaN.
  SavedPrecision(Dtype dtype, std::span<const double> sorted);

  // The same for counts, which only a limit on significant digits can round.
  static SavedPrecision OfCounts(Dtype dtype, std::span<const double> sorted);

  // The distance between the decimal numbers near x. It is 0 where the dtype's
  // own values are further apart, since they then read back exactly.
  Real StepAt(double x) const;

  // A point near x that rounding moves no value across: x itself, or the middle
  // between two decimal numbers.
  double BoundaryNear(double x) const;

  // At least as much as rounding can have moved a value of up to x. It is
  // linear in x, so it also bounds averages.
  Real ErrorUpTo(Real x) const { return fixed_error_ + relative_error_ * x; }

  // As in "5 decimals". Empty if saving lost next to nothing.
  const std::string& description() const { return description_; }

 private:
  struct Decade {
    Real from;
    Real step;
    Real until;  // From here on, the dtype's values are a step or more apart.
  };

  void AddDecade(const Format& format, Real from, Real step);

  // In rising order, from 0. The last stands for all that are above it.
  std::vector<Decade> decades_;
  Real fixed_error_ = 0;
  Real relative_error_ = 0;
  std::string description_;
};

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_SAVED_PRECISION_H_
