#include "gammad/special.h"

#include "client/resolve.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"

namespace gammad {

absl::Status BindFunction(std::span<NamedValue> values, bool checked,
                          Work& work) {
  absl::StatusOr<Operands> operands = Bind(work.distribution, values);
  if (!operands.ok() && !checked) {
    const auto parameters = InfoOf(work.distribution).parameters();
    for (NamedValue& value : values) {
      const size_t k = OperandNamed(work.distribution, value.name);
      if (k != parameters.size()) value.scalar = parameters[k].examples[0];
    }
    // What fails even now is no fault of a number.
    if (absl::StatusOr<Operands> other = Bind(work.distribution, values);
        other.ok())
      operands = other;
    work.all_bad = true;
  }
  GAMMAD_ASSIGN_OR_RETURN(work.operands, std::move(operands));
  if (work.all_bad || work.ArrayCount() != 0) return absl::OkStatus();
  const cpu::LoneSample sample = LoneOf(work);
  work.all_bad = !cpu::Allows(sample);
  return work.all_bad && checked ? BrokenRule(work, sample.scalars)
                                 : absl::OkStatus();
}

absl::Status EvaluateOnQueue(std::span<NamedValue> values,
                             const ArrayRefs& arrays,
                             std::span<const int64_t> dimensions,
                             StridedWork&& strided, void* out,
                             FillOptions options) {
  if (options.is_placed_on_device())
    return absl::InvalidArgumentError("a function has no seed and no offset");
  options.checked = options.checked.value_or(false);
  if (strided.work.width != 0 || strided.work.component)
    return absl::InvalidArgumentError(
        "a function's value is one number, so it has no width and no "
        "component");
  GAMMAD_RETURN_IF_ERROR(BindFunction(values, *options.checked, strided.work));
  GAMMAD_RETURN_IF_ERROR(Broadcast(dimensions, arrays, strided));
  return FillOnQueue(std::move(strided), out, options);
}

absl::Status Evaluate(const Function& function, const Output& out,
                      FillOptions options) {
  StridedWork strided;
  Work& work = strided.work;
  work.dtype = out.dtype;
  work.log = options.log;
  work.floor = options.floor;
  work.width = function.width;
  work.component = function.component;
  GAMMAD_ASSIGN_OR_RETURN(work.distribution, FunctionNamed(function.name));
  if (HasColumns(function))
    return absl::InvalidArgumentError(
        "a function takes an Array, and not a Column");
  NamedValues values = ValuesOf(function);
  return EvaluateOnQueue(values, ArraysOf(function, work), out.dimensions,
                         std::move(strided), out.data, std::move(options));
}

absl::StatusOr<double> Evaluate(const Function& function, bool log) {
  double value = 0;
  GAMMAD_RETURN_IF_ERROR(Evaluate(function, {&value}, {.log = log}));
  return value;
}

}  // namespace gammad
