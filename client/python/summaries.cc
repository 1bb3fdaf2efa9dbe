// The summaries, with a daemon and without. Each gives a tuple, which
// _summaries.py makes a class of.

#include "client/summaries/summaries.h"

#include "client/daemons/calls.h"
#include "client/python/request.h"
#include "client/python/workers.h"
#include "kernels/exact/edge_search.h"
#include "kernels/exact/exact.h"
#include "stats/gamma.h"

namespace gammad::python {
namespace {

// Calls function(go_on) without Python's lock, and raises what Ctrl-C raises.
template <typename Function>
std::vector<double> UntilCtrlC(Function function) {
  std::vector<double> result = UntilSignal([&](const Progress& progress) {
    return function([&progress] { return progress(0); });
  });
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return result;
}

// The middle of each of `count` equal shares of the exact distribution.
std::vector<double> ExactQuantiles(const Work& work, int count,
                                   const GoOn& go_on) {
  EdgeSearch edges(work);
  std::vector<double> quantiles(count);
  // An edge lies above the count that brings a tail to its share.
  for (int i = 0; i < count && go_on(); ++i)
    quantiles[i] = edges.Find(Tail::kLower, (i + 0.5) / count, 1e-9) -
                   (HasCounts(work) ? 1 : 0);
  return quantiles;
}

// Returns find(venue, progress), where `place` is a client, workers or a queue.
template <typename Function>
auto RunAt(nb::handle place, const CallRequest& request, Function find,
           nb::handle callable = {}) {
  if (PyCallable_Check(place.ptr()) != 0) {
    Reporter reporter(callable, request.work().count);
    return Unwrap(find(OnWorkers(place), [&](uint64_t done) {
      return reporter.Note(done) && reporter.Report();
    }));
  }
  if (!nb::isinstance<Client>(place)) {
    const Venue here = InProcess(QueueOf(nb::cast<QueueTuple>(place)));
    return Unwrap(UntilSignal(
        [&](const Progress& progress) { return find(here, progress); },
        {callable, request.work().count}));
  }
  Reporter reporter(callable, request.work().count);
  const auto ask = [&](const Client& client) {
    return find(DaemonCalls(client, request.devices),
                [&](uint64_t done) { return reporter.Note(done); });
  };
  return Call(nb::cast<const Client&>(place), ask, reporter);
}

nb::object MomentsAt(nb::handle place, const CallRequest& request,
                     nb::handle callable) {
  const Work& work = request.work();
  const MomentsResult result = RunAt(
      place, request,
      [&](const Venue& venue, const Progress& progress) {
        return FindMoments(venue, work, progress);
      },
      callable);
  const Moments& m = result.moments;
  return nb::make_tuple(m.count, work.seed, m.mean, m.variance, m.skewness,
                        m.excess_kurtosis, m.min, m.max, m.zeros, m.infinities,
                        result.devices, m.standard_error);
}

// With no edges, it takes so many bins of equal probability.
nb::object HistogramAt(nb::handle place, const CallRequest& request,
                       nb::handle callable, std::vector<double> edges,
                       int bins) {
  const Work& work = request.work();
  const auto find = [&](const Venue& venue, const Progress& progress) {
    return edges.empty() ? FindEqualBins(venue, work, bins, progress)
                         : FindHistogram(venue, work, edges, progress);
  };
  const HistogramResult result = RunAt(place, request, find, callable);
  edges = result.edges;
  const std::vector<double> shares =
      work.model ? std::vector<double>(edges.size() + 1, NAN)
                 : UntilCtrlC([&](const GoOn& go_on) {
                     return ExpectedShares(work, edges, go_on);
                   });
  return nb::make_tuple(edges, result.counts, shares, result.below,
                        result.above, work.seed, stats::ShapeOf(work),
                        stats::ScaleOf(work), result.devices);
}

nb::object QuantilesAt(nb::handle place, const CallRequest& request,
                       nb::handle callable,
                       const std::vector<double>& probabilities) {
  const Work& work = request.work();
  const auto find = [&](const Venue& venue, const Progress& progress) {
    return FindQuantiles(venue, work, probabilities, progress);
  };
  const QuantilesResult result = RunAt(place, request, find, callable);
  return nb::make_tuple(result.probabilities, result.values, result.shortfalls,
                        result.intervals, work.count, work.seed, result.passes,
                        result.devices);
}

}  // namespace

void DefineSummaries(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("moments", MomentsAt, any, any, or_none);
  module.def("histogram", HistogramAt, any, any, or_none, any, any);
  module.def("quantiles", QuantilesAt, any, any, or_none, any);
  module.def("exact_quantiles", [](const CallRequest& request, int count) {
    const Work& work = request.work();
    return UntilCtrlC(
        [&](const GoOn& go_on) { return ExactQuantiles(work, count, go_on); });
  });
}

}  // namespace gammad::python
