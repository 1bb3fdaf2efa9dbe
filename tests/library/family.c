// The same as family.f90, from C.
#include <gammad/gammad.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void Check(int code) {
  if (code == 0) return;
  printf("%d %s\n", code, gammad_error_message());
  (void)fflush(stdout);
  _Exit(0);
}

static void Print(const double* values, int count) {
  for (int i = 0; i < count; ++i) printf("%.17g\n", values[i]);
}

int main(void) {
  const double alpha[] = {0.5, 2, 1};
  const double probability = 0.9;
  double x[6];
  int64_t counts[2];
  gammad_client* client = NULL;
  gammad_generator* rng = NULL;
  gammad_request* request = gammad_request_new();
  Check(gammad_connect(NULL, 0, &client));
  Check(gammad_default_rng(42, 0, &rng));

  Check(gammad_set_beta(request, 2, 0.5));
  Check(gammad_generator_fill(rng, request, x, 2));
  Print(x, 2);
  Check(gammad_set_poisson(request, 1e17));
  Check(gammad_generator_fill(rng, request, counts, 2));
  printf("%" PRId64 "\n%" PRId64 "\n", counts[0], counts[1]);
  Check(gammad_set_dirichlet(request, alpha, 3));
  Check(gammad_generator_fill(rng, request, x, 2));
  Print(x, 6);
  gammad_set_row(request, 3, 0);
  gammad_set_log(request, 1);
  Check(gammad_generator_fill(rng, request, x, 2));
  Print(x, 2);
  gammad_set_log(request, 0);
  Check(gammad_set_truncated_gamma(request, 2, 1, 3));
  Check(gammad_set_parameter(request, "rate", 4));
  Check(gammad_generator_fill(rng, request, x, 2));
  Print(x, 2);

  Check(gammad_set_distribution(request, "gamma_quantile"));
  Check(gammad_set_parameter(request, "p", 0.25));
  Check(gammad_set_parameter(request, "shape", 3));
  Check(gammad_set_parameter(request, "rate", 2));
  Check(gammad_set_parameter(request, "upper", 1));
  Check(gammad_evaluate(request, x, 1));
  Check(gammad_set_standard_t(request, 4));
  gammad_set_seed(request, 7);
  Check(gammad_quantiles(client, request, 5000, &probability, 1, x + 1, x + 2));
  Print(x, 3);
  Check(gammad_set_beta(request, 2, -1));
  Check(gammad_generator_fill(rng, request, x, 2));
  return 1;
}
