// clang-format off
#include "kernels/columns/operations-inl.h"
#include "kernels/columns/lane-inl.h"
// clang-format on

// A thread takes a lane through all of the steps. There is no kLookUp: the host
// has put the tables among the columns.
GAMMAD_KERNEL(kColumnThreads, 0)
gammad_steps(Input<ColumnStep> steps, uint32_t count,
             GAMMAD_GLOBAL StepTotals* totals, GAMMAD_GLOBAL double* memory) {
  const uint32_t lanes = steps[0].lanes;
  uint32_t counted = 0;
  for (uint32_t lane = GroupIndex() * ThreadCount() + ThreadIndex();
       lane < lanes; lane += GroupCount() * ThreadCount()) {
    for (uint32_t i = 0; i < count; ++i) {
      const ColumnStep step = steps[i];
      if (step.op < Op::kCount) {
        if (!TakeStep(step.op, step, memory, lane))
          AtomicMax(&totals->first_failed, ~ScenarioOf(step, memory, lane));
      } else if (InputOf(step, kWaitInput, memory, lane) == 0.0 &&
                 InputOf(step, 0, memory, lane) > 0.0) {
        if (step.op == Op::kCount) {
          ++counted;
        } else {
          memory[step.out + AtomicAdd(&totals->listed, 1)] = lane;
        }
      }
    }
  }
  if (counted != 0) AtomicAdd(&totals->counted, counted);
}

// Rounds a model's results to the job's dtype.
GAMMAD_KERNEL(kColumnThreads, 0)
gammad_stored_fill(GAMMAD_BY_VALUE KernelJob job, Input<double> values,
                   RawOutput out) {
  for (uint32_t i = GroupIndex() * ThreadCount() + ThreadIndex();
       i < Low(job.count); i += GroupCount() * ThreadCount()) {
    Store<FillGeometry>{job, out}.Put({job.offset + i, 0, {values[i]}});
  }
}
