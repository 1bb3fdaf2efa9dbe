// It is only compiled, with no HIP headers, since nothing here can run it.
#include "samples.h"

extern "C" __attribute__((global)) void make(double* out) {
  const int i = static_cast<int>(__builtin_amdgcn_workitem_id_x());
  out[i] = SampleNumber(i);
}
