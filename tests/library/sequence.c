// The same as sequence.f90, from C.
#include <gammad/gammad.h>
#include <stdio.h>

static void Print(const double* values, int count) {
  for (int i = 0; i < count; ++i) printf("%.17g\n", values[i]);
}

int main(void) {
  const uint64_t ids[] = {900, 3, UINT64_C(1) << 40};
  const double shapes[] = {0.5, 0, 7};
  const double pvals[] = {0.25, 0.7, 0.05};
  const double of_beta[] = {2, 0.5};
  const double bad[] = {2, -1};
  double x[3];
  gammad_generator* rng = NULL;
  gammad_request* request = gammad_request_new();
  int code = gammad_default_rng(42, 7, &rng);

  gammad_set_seed(request, 42);
  gammad_set_stream(request, 7);
  gammad_set_dtype(request, GAMMAD_F64);
  gammad_set_shapes(request, shapes, 3);
  gammad_set_rate(request, 3);
  code |= gammad_fill_at(request, ids, x, 3);
  Print(x, 3);
  gammad_set_shapes(request, NULL, 0);
  gammad_unset_rate(request);
  for (int i = 0; i < 3; ++i)
    x[i] = gammad_sample_at(42, 7, ids[i], "beta", of_beta, 1);
  Print(x, 3);
  code |= gammad_set_binomial(request, 1000, 0.7);
  code |= gammad_fill_at(request, ids, x, 3);
  Print(x, 3);

  code |= gammad_generator_advance(rng, 900);
  code |= gammad_generator_fill(rng, request, x, 1);
  Print(x, 1);
  code |= gammad_set_multinomial(request, 50, pvals, 3);
  code |= gammad_generator_fill(rng, request, x, 1);
  Print(x, 3);

  x[0] = gammad_sample_at(42, 7, 0, "beta", bad, 0);
  x[1] = gammad_sample_at(42, 7, UINT64_C(1) << 56, "beta", of_beta, 0);
  Print(x, 2);
  code |= gammad_set_binomial(request, (INT64_C(1) << 53) + 1, 0.7);
  printf("%d ", gammad_generator_fill(rng, request, x, 1));
  puts(gammad_error_message());
  gammad_request_free(request);
  gammad_generator_free(rng);
  return code;
}
