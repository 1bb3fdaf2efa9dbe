#include "gammad/special.h"

#include "client/resolve.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"

namespace gammad {

absl::Status Evaluate(const Function& function, const Output& out,
                      FillOptions options) {
  Work work = {.dtype = out.dtype, .log = options.log, .floor = options.floor};
  GAMMAD_ASSIGN_OR_RETURN(work.distribution, FunctionNamed(function.name));
  if (HasColumns(function))
    return absl::InvalidArgumentError(
        "a function takes an Array, and not a Column");
  if (options.is_placed_on_device())
    return absl::InvalidArgumentError("a function has no seed and no offset");
  options.checked = options.checked.value_or(false);
  const auto parameters = InfoOf(work.distribution).parameters();
  Function valid = function;
  for (Argument& argument : valid.arguments) {
    const size_t k = OperandNamed(work.distribution, argument.name);
    if (*options.checked || !argument.is_scalar() || k == parameters.size() ||
        CheckScalar(parameters[k], argument.value,
                    argument.name != parameters[k].name)
            .ok())
      continue;
    argument.value = parameters[k].examples[0];
    work.all_bad = true;
  }
  GAMMAD_RETURN_IF_ERROR(BindArguments(valid, work));
  if (const KernelJob job = JobFor(work);
      job.arrays == 0 && cpu::FirstRefused(job, {}, 1) == 0) {
    if (*options.checked) return BrokenRule(work, job.scalars);
    work.all_bad = true;
  }
  GAMMAD_ASSIGN_OR_RETURN(StridedWork strided,
                          ResolveArrays(valid, work, out.dimensions));
  return FillOnQueue(std::move(strided), out.data, options);
}

absl::StatusOr<double> Evaluate(const Function& function, bool log) {
  double value = 0;
  GAMMAD_RETURN_IF_ERROR(Evaluate(function, {&value}, {.log = log}));
  return value;
}

}  // namespace gammad
