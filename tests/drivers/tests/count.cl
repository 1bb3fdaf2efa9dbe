// A kernel that the driver has never heard of, with a padded struct, a large
// local array and 64-bit global atomics. Adds step.size for each work-item.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define WORDS 8192

typedef struct {
  uchar unused;
  ulong size;
  uint also_unused;
} Step;

__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void count(
    Step step, __global ulong* total) {
  __local uint ones[WORDS];
  const uint at = get_local_id(0) * (WORDS / 256);
  ones[at] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  atom_add(total, step.size * ones[WORDS - WORDS / 256 - at]);
}
