// gammad.audit's checks.

#include "stats/audit/audit.h"

#include "client/python/request.h"
#include "kernels/work/work.h"
#include "stats/checks/saved_precision.h"
#include "stats/gamma.h"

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

// With `guess_dtype`, values that were loaded from text are judged as the dtype
// that their digits tell. Unless the request's component is `named`, whole rows
// are judged by all of theirs.
auto AuditOf(const Values& values, const CallRequest& request, bool guess_dtype,
             bool rows, bool named) {
  Work work = request.work();
  if (!named) work.component.reset();
  const std::span all(values.data(), values.size());
  Cancellation cancellation;
  const stats::AuditReport report = Interruptibly(cancellation, [&] {
    if (guess_dtype && stats::WereRoundedAsText(all))
      work.dtype = stats::DtypeBehindText(all, work);
    auto result =
        stats::Audit(all, work, &cancellation,
                     rows ? stats::Layout::kRows : stats::Layout::kList);
    if (absl::IsResourceExhausted(result.status()))
      throw OutOfMemory(result.status().message());
    return result;
  });
  std::vector<std::tuple<std::string, std::string>> findings;
  findings.reserve(report.findings.size());
  for (const auto& [cause, message] : report.findings)
    findings.emplace_back(cause, message);
  std::vector<std::tuple<std::string, bool, double, std::string>> checks;
  checks.reserve(report.checks.size());
  for (const stats::Check& check : report.checks)
    checks.emplace_back(check.name, check.passed, check.p_value, check.detail);
  std::optional<std::tuple<double, double>> fit;
  if (report.fit) fit = {report.fit->shape, report.fit->scale};
  return std::tuple(NameOf(report.verdict), findings, checks, report.count,
                    report.distinct, report.period, fit, stats::ScaleOf(work),
                    report.quantiles, report.saved_with,
                    std::string(NameOf(work.dtype)), report.component,
                    report.every_component);
}

}  // namespace

void DefineAudit(nb::module_& module) { module.def("audit", AuditOf); }

}  // namespace gammad::python
