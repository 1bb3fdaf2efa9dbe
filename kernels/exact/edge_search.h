// Inverts a distribution's exact tails.
#ifndef GAMMAD_KERNELS_EXACT_EDGE_SEARCH_H_
#define GAMMAD_KERNELS_EXACT_EDGE_SEARCH_H_

#include <compare>
#include <set>

#include "kernels/exact/exact.h"
#include "kernels/work/work.h"

namespace gammad {

// The least value that the work can deliver, from x on.
double Deliverable(const Work& work, double x);

// The lower end of the work's range.
double LeastOf(const Work& work);

// Halfway between two f64s in their order, so that any search ends in 64 steps.
double Between(double low, double high);

// It remembers each point that it has tried, so an edge near earlier ones costs
// only one or two more.
class EdgeSearch {
 public:
  explicit EdgeSearch(const Work& work);

  // A value that can be delivered, with a share of the exact distribution in
  // that tail that is this one, to within `within`. If the tail jumps past all
  // of those, it is the first value after the jump.
  double Find(Tail tail, double share, double within);

 private:
  struct Point {
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy misreads the 0 in it.
    auto operator<=>(const Point&) const = default;

    double log_odds;  // Of a sample below x.
    double x;
  };

  Point Try(double x);

  const Work work_;
  std::set<Point> tried_;
};

}  // namespace gammad

#endif  // GAMMAD_KERNELS_EXACT_EDGE_SEARCH_H_
