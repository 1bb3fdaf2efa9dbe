// gammad.audit's checks.

#include "stats/audit.h"

#include "client/python/binding.h"
#include "client/resolve.h"
#include "kernels/gamma_spec.h"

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

auto AuditOf(const Values& values, const CallRequest& request) {
  const Work work =
      Unwrap(ResolveScalarWork(request.distribution, request.samples));
  Cancellation cancellation;
  const stats::AuditReport report = Interruptibly(cancellation, [&] {
    auto result =
        stats::Audit({values.data(), values.size()}, work, &cancellation);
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
                    report.period, fit, ToSpec(work).scale, report.quantiles,
                    report.saved_with);
}

}  // namespace

void DefineAudit(nb::module_& module) { module.def("audit", AuditOf); }

}  // namespace gammad::python
