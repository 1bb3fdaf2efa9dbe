__kernel void advance_clocks(__global const double* increments,
                             __global double* clocks) {
  clocks[get_global_id(0)] += increments[get_global_id(0)];
}
