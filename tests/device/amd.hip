// It needs no header of HIP's. run_kernel.py launches it.
#include "samples.h"

__attribute__((global, amdgpu_flat_work_group_size(256, 256))) void Make(
    double* out) {
  const auto i = static_cast<int>(__builtin_amdgcn_workgroup_id_x() * 256 +
                                  __builtin_amdgcn_workitem_id_x());
  if (i < kCount) out[i] = SampleNumber(i);
}
