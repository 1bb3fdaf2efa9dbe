// The same as model.f90, from C.
#include <gammad/gammad.h>
#include <stdio.h>
#include <stdlib.h>

static void Check(int code) {
  if (code == 0) return;
  printf("%d %s\n", code, gammad_error_message());
  (void)fflush(stdout);
  _Exit(0);
}

int main(void) {
  const double t[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const int64_t extents[] = {2, 3};
  const double probability = 0.9;
  double x[11];
  uint32_t values = 0;
  gammad_summary summary;
  gammad_client* client = NULL;
  gammad_generator* rng = NULL;
  gammad_request* request = gammad_request_new();
  Check(gammad_connect(NULL, 0, &client));
  Check(gammad_default_rng(42, 0, &rng));

  Check(gammad_set_model(request,
                         "a = gamma(t[1, 0]) + c\nb = a * w[2]\nreturn a, b"));
  Check(gammad_set_parameter(request, "c", 0.5));
  Check(gammad_set_parameter_array(request, "w", t[0], 3));
  Check(
      gammad_set_parameter_view(request, "t", t, GAMMAD_F64, 2, extents, NULL));
  Check(gammad_sample_size(request, &values));
  Check(gammad_generator_fill(rng, request, x, 6 / values));
  Check(gammad_set_result(request, "b"));
  gammad_set_seed(request, 7);
  Check(gammad_moments(client, request, 5000, &summary));
  x[6] = summary.standard_error;
  Check(gammad_quantile_intervals(client, request, 5000, &probability, 1, x + 7,
                                  x + 8, x + 9));
  for (int i = 0; i < 11; ++i) printf("%.17g\n", x[i]);
  Check(gammad_set_parameter_array(request, "w", t[0], 2));
  Check(gammad_moments(client, request, 5000, &summary));
  return 1;
}
