// gammad's C API. It is C99, and no later release breaks a program built on it.
//
// A function that returns int gives GAMMAD_OK or an error's code, and then
// leaves its results alone, except for an array of samples. Threads may share
// a client, a generator, and a request that none of them changes. A reader is
// for one thread at a time. Functions that free a handle accept NULL.

#ifndef GAMMAD_INCLUDE_GAMMAD_GAMMAD_H_
#define GAMMAD_INCLUDE_GAMMAD_GAMMAD_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this is C.
typedef struct gammad_client gammad_client;
typedef struct gammad_request gammad_request;
typedef struct gammad_reader gammad_reader;
typedef struct gammad_generator gammad_generator;

// An undefined figure is NaN. The variance has the divisor count - 1.
typedef struct {
  uint64_t count, seed, zeros, infinities;
  double mean, variance, skewness, excess_kurtosis, min, max;
  double standard_error;  // Of the mean.
} gammad_summary;

// Where work runs in this process: the CPU, or a queue of the caller's on a
// GPU. Set the members that its kind uses, and leave the others 0.
typedef struct {
  // GAMMAD_CPU, GAMMAD_CUDA, GAMMAD_HIP, GAMMAD_LEVEL_ZERO or GAMMAD_SYCL.
  int kind;
  int threads;  // The most that the CPU takes. 0 leaves it to the process.
  // A cudaStream_t, a hipStream_t, a ze_command_list_handle_t, or the address
  // of a sycl::queue.
  void* handle;
  void* ze_context;
  void* ze_device;
} gammad_queue;
// NOLINTEND(modernize-use-using)

enum {
  GAMMAD_CPU = 0,
  GAMMAD_CUDA = 1,
  GAMMAD_LEVEL_ZERO = 2,
  GAMMAD_SYCL = 3,
  GAMMAD_HIP = 4
};

// The first four are gammactl's exit statuses.
enum {
  GAMMAD_OK = 0,
  GAMMAD_DATA_LOSS = 1,  // A device that served the request has proved faulty.
  GAMMAD_BAD_INPUT = 2,
  GAMMAD_UNAVAILABLE = 3,  // No daemon answers, or it refuses.
  GAMMAD_NO_MEMORY = 4,
  GAMMAD_SYSTEM_ERROR = 5  // Such as a thread that this process cannot start.
};

// Only counts can be GAMMAD_I64, which is their default.
enum {
  GAMMAD_F64 = 0,
  GAMMAD_F32 = 1,
  GAMMAD_F16 = 2,
  GAMMAD_BF16 = 3,
  GAMMAD_I64 = 4
};

// A flag of gammad_connect: compute in this process whenever no daemon answers.
enum { GAMMAD_FALLBACK = 1 };

// Room for any saved position, with its terminating zero.
enum { GAMMAD_POSITION_SIZE = 128 };

// Of the calling thread's last error. Valid until its next.
const char* gammad_error_message(void);
// The same, with indices and dimensions as Fortran writes them.
const char* gammad_fortran_error_message(void);
// For the Fortran module: makes this the last error, of bad input.
int gammad_fortran_refuse(const char* message);

// `server` lists addresses with commas. NULL or "" means GAMMAD_SERVER, or else
// the user's default socket. Credentials come from the environment, as for
// gammactl.
int gammad_connect(const char* server, int flags, gammad_client** client);
void gammad_disconnect(gammad_client* client);

// Starts as shape 1, scale 1, f64, stream 0, offset 0, and a new seed for each
// use. Requests that share a seed, a stream and an index share its random bits.
// Values are checked when the request is used. NULL if there is no memory.
gammad_request* gammad_request_new(void);
void gammad_request_free(gammad_request* request);
void gammad_set_shape(gammad_request* request, double shape);
void gammad_set_scale(gammad_request* request, double scale);
void gammad_set_rate(gammad_request* request, double rate);
void gammad_set_seed(gammad_request* request, uint64_t seed);
void gammad_set_stream(gammad_request* request, uint64_t stream);
void gammad_set_offset(gammad_request* request, uint64_t offset);
void gammad_set_dtype(gammad_request* request, int dtype);
void gammad_set_log(gammad_request* request, int log);
int gammad_set_devices(gammad_request* request, const char* list);

// Each takes back its setter. A request with both a scale and a rate, or with
// one of them beside an array of either, is refused.
void gammad_unset_scale(gammad_request* request);
void gammad_unset_rate(gammad_request* request);
void gammad_unset_seed(gammad_request* request);

// A parameter for each sample, in place of the scalar, or NULL for none. The
// array is not copied, and has as many elements as each use asks for.
void gammad_set_shapes(gammad_request* request, const double* shapes,
                       size_t count);
void gammad_set_scales(gammad_request* request, const double* scales,
                       size_t count);
void gammad_set_rates(gammad_request* request, const double* rates,
                      size_t count);

// Makes this a request for the named distribution, and drops the parameters of
// one that was named before. `gammactl distributions` lists the names.
int gammad_set_distribution(gammad_request* request, const char* name);

// Makes this a request for a model of docs/models.md, and drops any parameters.
// The setters below then give its data, which each use reads anew. A fault in
// the text is reported when the request is used.
int gammad_set_model(gammad_request* request, const char* text);

// Chooses one of a model's several results, which a summary needs. Without
// that, or with "", they are a row, as Dirichlet's shares are.
int gammad_set_result(gammad_request* request, const char* name);

// How many values each sample has.
int gammad_sample_size(const gammad_request* request, uint32_t* values);

// Now and then a long call tells `report` how many samples are done, and fails
// as GAMMAD_UNAVAILABLE if that returns 0. NULL takes it back.
void gammad_set_progress(gammad_request* request,
                         int (*report)(uint64_t done, void* context),
                         void* context);

// Each gives the named parameter, in place of what it had: one value, or an
// array as for gammad_set_shapes.
int gammad_set_parameter(gammad_request* request, const char* name,
                         double value);
int gammad_set_parameter_array(gammad_request* request, const char* name,
                               const double* values, size_t count);

// The same for an array of any float dtype, which broadcasts to the result's
// dimensions as in NumPy. Its strides are in bytes, and NULL means C's order.
// The elements are not copied. It also works for gamma's "shape", "scale" and
// "rate".
int gammad_set_parameter_view(gammad_request* request, const char* name,
                              const void* data, int dtype, int rank,
                              const int64_t* dimensions,
                              const int64_t* strides);

// For samples that are rows of `width` values: counts, offsets and
// dimensions are of rows. An array of alpha or pvals has one row for all, or
// one for each. With a component from 0 on, only that one is delivered, which a
// summary needs.
void gammad_set_row(gammad_request* request, uint32_t width, int64_t component);

// Each sets the distribution and its scalars at once. A scale is 1 until
// gammad_set_parameter gives "scale" or "rate".
int gammad_set_exponential(gammad_request* request);
int gammad_set_chisquare(gammad_request* request, double df);
int gammad_set_inverse_gamma(gammad_request* request, double shape);
int gammad_set_beta(gammad_request* request, double a, double b);
int gammad_set_standard_t(gammad_request* request, double df);
int gammad_set_f(gammad_request* request, double dfnum, double dfden);
int gammad_set_normal(gammad_request* request, double loc);
int gammad_set_uniform(gammad_request* request, double low, double high);
int gammad_set_poisson(gammad_request* request, double lam);
int gammad_set_negative_binomial(gammad_request* request, double n, double p);
int gammad_set_binomial(gammad_request* request, int64_t n, double p);
int gammad_set_noncentral_chisquare(gammad_request* request, double df,
                                    double nonc);
int gammad_set_compound_poisson_gamma(gammad_request* request, double lam,
                                      double shape);
int gammad_set_truncated_gamma(gammad_request* request, double shape,
                               double low, double high);
// These arrays are not copied.
int gammad_set_dirichlet(gammad_request* request, const double* alpha,
                         uint32_t width);
int gammad_set_multinomial(gammad_request* request, int64_t n,
                           const double* pvals, uint32_t width);

// The dimensions of the result, whose product must be each use's count. Without
// them, or with a rank of 0, it has one dimension.
int gammad_set_dimensions(gammad_request* request, int rank,
                          const int64_t* dimensions);

// Runs the request in this process, or with NULL no longer. The arrays must
// then be in memory that the queue's device can use, and `client` may be NULL.
// On a GPU, a fill is added to the queue, and the call does not wait for it.
void gammad_set_queue(gammad_request* request, const gammad_queue* queue);

// Whether a bad element of a parameter's array is an error, or makes that one
// sample NaN. By default the CPU checks. A GPU does not, since it would have to
// wait.
void gammad_set_checked(gammad_request* request, int checked);

// Each replay of a graph makes fresh samples. To choose them yourself, give one
// of these, which the device reads when a fill runs. The first takes the seed's
// place, and the second is added to the offset. NULL takes it back.
void gammad_set_device_seed(gammad_request* request, const uint64_t* seed);
void gammad_set_device_offset(gammad_request* request, const uint64_t* offset);

// Loads and self-tests the kernels of these distributions, listed with commas,
// ahead of their first use on the queue's device.
int gammad_prepare(const gammad_queue* queue, const char* distributions);

// Frees what the engine has in the queue's context. Call it before you destroy
// a Level Zero context.
int gammad_release(const gammad_queue* queue);

// Limits the threads of large fills on the CPU. 0 restores the default.
void gammad_set_num_threads(int threads);

// Writes `count` samples of the request's dtype, and its seed unless `seed` is
// NULL.
int gammad_fill(const gammad_client* client, const gammad_request* request,
                void* out, uint64_t count, uint64_t* seed);

// Writes the samples at these indices of the request's sequence, which must
// have a seed and no offset. It runs in this process, and the indices lie where
// `out` does. Two draws at one index use the same random bits.
int gammad_fill_at(const gammad_request* request, const uint64_t* indices,
                   void* out, uint64_t count);

// One such sample, with no request. `parameters` has all of the distribution's,
// in the order of `gammactl distributions`, with a scale and never a rate. Bad
// input gives NaN.
double gammad_sample_at(uint64_t seed, uint64_t stream, uint64_t index,
                        const char* distribution, const double* parameters,
                        int log);
// For the Fortran module: the same for many. Parameter k has sizes[k] values,
// which is 1 or `count`.
void gammad_fortran_samples_at(uint64_t seed, uint64_t stream,
                               const uint64_t* indices, uint64_t count,
                               const char* distribution, const uint64_t* sizes,
                               const double* a, const double* b,
                               const double* c, const double* d, int log,
                               double* out);

int gammad_moments(const gammad_client* client, const gammad_request* request,
                   uint64_t count, gammad_summary* summary);

// Writes edge_count + 1 counts: below the first edge, in each bin, and from the
// last on.
int gammad_histogram(const gammad_client* client, const gammad_request* request,
                     uint64_t count, const double* edges, size_t edge_count,
                     uint64_t* counts);

// Writes the exact quantile and expected shortfall of `count` samples, for each
// of up to 1,024 probabilities. `shortfalls` may be NULL.
int gammad_quantiles(const gammad_client* client, const gammad_request* request,
                     uint64_t count, const double* probabilities,
                     size_t probability_count, double* values,
                     double* shortfalls);

// The same, with two `intervals` for each: the ends of a 95% interval for the
// true quantile, whatever the distribution. They too may be NULL.
int gammad_quantile_intervals(const gammad_client* client,
                              const gammad_request* request, uint64_t count,
                              const double* probabilities,
                              size_t probability_count, double* values,
                              double* shortfalls, double* intervals);

// Writes `count` values of a function of docs/tails.md, such as "gamma_cdf".
// Name it with gammad_set_distribution, and give its arguments as parameters.
// It runs in this process, on the request's queue if it has one. A bad argument
// gives NaN.
int gammad_evaluate(const gammad_request* request, void* out, uint64_t count);

// Batches of at most `batch` samples, or of any size if that is 0. Each is
// valid until the next call, and after the last `*count` is 0.
int gammad_reader_new(const gammad_client* client,
                      const gammad_request* request, uint64_t count,
                      uint64_t batch, gammad_reader** reader);
int gammad_reader_next(gammad_reader* reader, const void** data,
                       uint64_t* count);
void gammad_reader_free(gammad_reader* reader);

// Takes the samples of one sequence in turn. Give each rank its own stream.
// It may outlive the client.
int gammad_generator_new(const gammad_client* client, uint64_t seed,
                         uint64_t stream, gammad_generator** generator);
// The same with no daemon: it computes in this process. Two generators with one
// seed and stream use the same random bits, even for different parameters.
int gammad_default_rng(uint64_t seed, uint64_t stream,
                       gammad_generator** generator);
// Makes `count` generators that are independent of this one and of each other.
int gammad_generator_spawn(gammad_generator* generator, size_t count,
                           gammad_generator** children);
// Skips its next `count` samples, at no cost.
int gammad_generator_advance(gammad_generator* generator, uint64_t count);
void gammad_generator_free(gammad_generator* generator);
int gammad_next_with_scale(gammad_generator* generator, double shape,
                           double scale, double* sample);
int gammad_next_with_rate(gammad_generator* generator, double shape,
                          double rate, double* sample);

// As gammad_fill, with the generator's seed in place of the request's. A
// request with a stream or an offset of its own is refused.
int gammad_generator_fill(gammad_generator* generator,
                          const gammad_request* request, void* out,
                          uint64_t count);

// For the Fortran module: the same for a few samples, with no request. Each
// name has 32 bytes. Returns 0 if it leaves them to gammad_generator_fill.
int gammad_fortran_fill_few(gammad_generator* generator,
                            const char* distribution, int parameters,
                            const char* names, const double* values, int log,
                            int dtype, void* out, uint64_t count);

// A position is one line of text, which C++, Fortran and Python read and write
// too.
int gammad_generator_save(const gammad_generator* generator,
                          char position[GAMMAD_POSITION_SIZE]);
int gammad_generator_restore(const gammad_client* client, const char* position,
                             gammad_generator** generator);

// The same for a generator with no daemon.
int gammad_restore_rng(const char* position, gammad_generator** generator);

#ifdef __cplusplus
}
#endif

#endif  // GAMMAD_INCLUDE_GAMMAD_GAMMAD_H_
