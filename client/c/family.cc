// The C API's typed form of each distribution.

#include "gammad/family.h"

#include <initializer_list>
#include <utility>

#include "gammad/gammad.h"

namespace {

int Set(gammad_request* request, const char* name,
        std::initializer_list<std::pair<const char*, double>> parameters) {
  int code = gammad_set_distribution(request, name);
  for (const auto& [parameter, value] : parameters) {
    if (code == GAMMAD_OK)
      code = gammad_set_parameter(request, parameter, value);
  }
  return code;
}

double TrialsOf(int64_t n) { return gammad::Trials(n).As("n").value; }

int SetRow(int code, gammad_request* request, const char* name,
           const double* row, uint32_t width) {
  gammad_set_row(request, width, -1);
  return code == GAMMAD_OK
             ? gammad_set_parameter_array(request, name, row, width)
             : code;
}

}  // namespace

int gammad_set_exponential(gammad_request* request) {
  return Set(request, "exponential", {});
}
int gammad_set_chisquare(gammad_request* request, double df) {
  return Set(request, "chisquare", {{"df", df}});
}
int gammad_set_inverse_gamma(gammad_request* request, double shape) {
  return Set(request, "inverse_gamma", {{"shape", shape}});
}
int gammad_set_beta(gammad_request* request, double a, double b) {
  return Set(request, "beta", {{"a", a}, {"b", b}});
}
int gammad_set_standard_t(gammad_request* request, double df) {
  return Set(request, "standard_t", {{"df", df}});
}
int gammad_set_f(gammad_request* request, double dfnum, double dfden) {
  return Set(request, "f", {{"dfnum", dfnum}, {"dfden", dfden}});
}
int gammad_set_normal(gammad_request* request, double loc) {
  return Set(request, "normal", {{"loc", loc}});
}
int gammad_set_uniform(gammad_request* request, double low, double high) {
  return Set(request, "uniform", {{"low", low}, {"high", high}});
}
int gammad_set_poisson(gammad_request* request, double lam) {
  return Set(request, "poisson", {{"lam", lam}});
}
int gammad_set_negative_binomial(gammad_request* request, double n, double p) {
  return Set(request, "negative_binomial", {{"n", n}, {"p", p}});
}
int gammad_set_binomial(gammad_request* request, int64_t n, double p) {
  return Set(request, "binomial", {{"n", TrialsOf(n)}, {"p", p}});
}
int gammad_set_noncentral_chisquare(gammad_request* request, double df,
                                    double nonc) {
  return Set(request, "noncentral_chisquare", {{"df", df}, {"nonc", nonc}});
}
int gammad_set_compound_poisson_gamma(gammad_request* request, double lam,
                                      double shape) {
  return Set(request, "compound_poisson_gamma",
             {{"lam", lam}, {"shape", shape}});
}
int gammad_set_truncated_gamma(gammad_request* request, double shape,
                               double low, double high) {
  return Set(request, "truncated_gamma",
             {{"shape", shape}, {"low", low}, {"high", high}});
}

int gammad_set_dirichlet(gammad_request* request, const double* alpha,
                         uint32_t width) {
  return SetRow(Set(request, "dirichlet", {}), request, "alpha", alpha, width);
}
int gammad_set_multinomial(gammad_request* request, int64_t n,
                           const double* pvals, uint32_t width) {
  return SetRow(Set(request, "multinomial", {{"n", TrialsOf(n)}}), request,
                "pvals", pvals, width);
}
