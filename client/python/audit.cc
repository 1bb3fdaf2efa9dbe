// gammad.audit's checks.

#include "stats/audit.h"

#include "client/distribution.h"
#include "client/python/binding.h"

namespace gammad::python {
namespace {

using Values =
    nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// Python sees a MemoryError with this message.
struct OutOfMemory : std::bad_alloc {
  explicit OutOfMemory(absl::string_view text) : message(text) {}
  const char* what() const noexcept override { return message.c_str(); }

  std::string message;
};

auto AuditOf(const Values& values, double shape, std::optional<double> scale,
             std::optional<double> rate, size_t dtype) {
  const Request request = {
      .shape = shape, .scale = scale, .rate = rate, .dtype = kDtypes.at(dtype)};
  Cancellation cancellation;
  const stats::AuditReport report = Interruptibly(cancellation, [&] {
    auto result =
        stats::Audit({values.data(), values.size()}, request, &cancellation);
    if (absl::IsResourceExhausted(result.status()))
      throw OutOfMemory(result.status().message());
    return result;
  });
  std::vector<std::tuple<std::string, std::string>> findings;
  findings.reserve(report.findings.size());
  for (const auto& [cause, message] : report.findings)
    findings.emplace_back(cause, message);
  std::vector<std::tuple<std::string, bool, double, std::string>> rows;
  rows.reserve(report.checks.size());
  for (const stats::Check& check : report.checks)
    rows.emplace_back(check.name, check.passed, check.p_value, check.detail);
  std::optional<std::tuple<double, double>> fit;
  if (report.fit) fit = {report.fit->shape, report.fit->scale};
  return std::tuple(NameOf(report.verdict), findings, rows, report.distinct,
                    report.period, fit, Unwrap(Resolve(request)).scale,
                    report.quantiles, report.saved_with);
}

// The middle of each of `count` equal shares of the exact distribution.
std::vector<double> Quantiles(double shape, double scale, bool log, int count) {
  const Spec spec =
      Unwrap(Resolve({.shape = shape, .scale = scale, .log = log}));
  std::vector<double> quantiles(count);
  for (int i = 0; i < count; ++i)
    quantiles[i] = TailEdge(spec, Tail::kLower, (i + 0.5) / count);
  return quantiles;
}

}  // namespace

void DefineAudit(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("audit", AuditOf, any, any, or_none, or_none, any);
  module.def("quantiles", Quantiles);
}

}  // namespace gammad::python
