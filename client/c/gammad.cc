#include "client/c/gammad.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <map>
#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/generator.h"
#include "client/resolve.h"
#include "common/exit_status.h"
#include "common/status_macros.h"

struct gammad_client {
  gammad::Client client;
};

struct gammad_request {
  gammad::Request request;
  int dtype = GAMMAD_F64;
  std::optional<std::span<const double>> shapes, scales, rates;

  struct Value {
    double scalar = 1;
    std::optional<std::span<const double>> array;
  };
  std::optional<std::string> distribution;
  std::map<std::string, Value> parameters;
};

struct gammad_reader {
  std::unique_ptr<gammad::BatchReader> reader;
};

struct gammad_generator {
  gammad::Client client;
  gammad::Generator generator;
};

namespace {

thread_local std::string status_text;
// An exception's words must be kept without allocating.
thread_local std::array<char, 256> exception_text;
thread_local const char* last_message = "";

// Runs a function that returns a Status, if none of the pointers is null.
template <typename Function, typename... Pointers>
int Guard(Function function, const Pointers*... pointers) noexcept {
  try {
    const absl::Status status =
        (... && (pointers != nullptr))
            ? function()
            : absl::InvalidArgumentError("an argument is NULL");
    if (!status.ok()) {
      status_text = std::string(status.message());
      last_message = status_text.c_str();
    }
    return gammad::ExitStatus(status);
  } catch (const std::bad_alloc&) {
    last_message = "out of memory";
    return GAMMAD_NO_MEMORY;
  } catch (const std::exception& error) {
    std::snprintf(exception_text.data(), exception_text.size(),
                  "the call failed inside this process: %s", error.what());
    last_message = exception_text.data();
    return GAMMAD_SYSTEM_ERROR;
  }
}

std::optional<std::span<const double>> ArrayOf(const double* values,
                                               size_t count) {
  return values == nullptr ? std::nullopt
                           : std::optional(std::span(values, count));
}

// Null if there is no array.
absl::StatusOr<gammad::Column> ColumnFor(
    std::optional<std::span<const double>> array, uint64_t count) {
  if (!array) return nullptr;
  if (array->size() == count) return gammad::ColumnOf(*array);
  return absl::InvalidArgumentError(absl::StrCat(
      "a parameter array has ", array->size(),
      " elements; it must have one for each of ", count, " samples"));
}

absl::StatusOr<gammad::Distribution> DistributionOf(const gammad_request& from,
                                                    uint64_t count) {
  gammad::Parameters arrays;
  GAMMAD_ASSIGN_OR_RETURN(arrays.shapes, ColumnFor(from.shapes, count));
  GAMMAD_ASSIGN_OR_RETURN(arrays.scales, ColumnFor(from.scales, count));
  GAMMAD_ASSIGN_OR_RETURN(arrays.rates, ColumnFor(from.rates, count));
  if (!from.distribution) return gammad::GammaOf(from.request, arrays);
  if (from.request.shape != 1 || from.request.scale || from.request.rate ||
      !arrays.empty()) {
    return absl::InvalidArgumentError(
        "a request that names its distribution takes parameters only from "
        "gammad_set_parameter and gammad_set_parameter_array");
  }
  gammad::Distribution distribution = {*from.distribution};
  for (const auto& [name, value] : from.parameters) {
    GAMMAD_ASSIGN_OR_RETURN(gammad::Column values,
                            ColumnFor(value.array, count));
    distribution.arguments.push_back({name, value.scalar, std::move(values)});
  }
  return distribution;
}

struct Call {
  gammad::Sampler sampler;
  gammad::Samples samples;
};

absl::StatusOr<Call> CallFor(const gammad::Client& client,
                             const gammad_request& from, uint64_t count) {
  if (from.dtype < GAMMAD_F64 || from.dtype > GAMMAD_BF16) {
    return absl::InvalidArgumentError(absl::StrCat(
        "dtype is ", from.dtype,
        "; it must be GAMMAD_F64, GAMMAD_F32, GAMMAD_F16 or GAMMAD_BF16"));
  }
  GAMMAD_ASSIGN_OR_RETURN(gammad::Distribution distribution,
                          DistributionOf(from, count));
  Call call = {{client, std::move(distribution)},
               gammad::SamplesOf(from.request)};
  call.samples.count = count;
  call.samples.dtype = gammad::kDtypes.at(from.dtype);
  return call;
}

absl::StatusOr<gammad::Spec> Fill(const Call& call, void* out) {
  if (out == nullptr && call.samples.count != 0)
    return absl::InvalidArgumentError("out is NULL");
  return call.sampler.FillBytes(call.samples, out);
}

absl::Status SetParameter(gammad_request& request, const char* name,
                          const gammad_request::Value& value) {
  if (!request.distribution)
    return absl::InvalidArgumentError(
        "call gammad_set_distribution before setting a parameter by name");
  request.parameters[name] = value;
  return absl::OkStatus();
}

int Next(gammad_generator* generator, const gammad::Gamma& gamma,
         double* sample) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(*sample, generator->generator.Next(gamma));
        return absl::OkStatus();
      },
      generator, sample);
}

}  // namespace

const char* gammad_error_message() { return last_message; }

int gammad_connect(const char* server, int flags, gammad_client** client) {
  return Guard(
      [&] {
        if ((flags & ~GAMMAD_FALLBACK) != 0)
          return absl::InvalidArgumentError(absl::StrCat(
              "flags is ", flags, "; it must be 0 or GAMMAD_FALLBACK"));
        GAMMAD_ASSIGN_OR_RETURN(
            gammad::Client connected,
            gammad::Client::Connect({.server = server == nullptr ? "" : server,
                                     .fallback = flags != 0}));
        *client = new gammad_client{std::move(connected)};
        return absl::OkStatus();
      },
      client);
}

void gammad_disconnect(gammad_client* client) { delete client; }

gammad_request* gammad_request_new() {
  return new (std::nothrow) gammad_request;
}
void gammad_request_free(gammad_request* request) { delete request; }

// A NULL request is reported where it is used.
#define GAMMAD_SET(member, value) \
  if (request != nullptr) request->member = value

void gammad_set_shape(gammad_request* request, double shape) {
  GAMMAD_SET(request.shape, shape);
}
void gammad_set_scale(gammad_request* request, double scale) {
  GAMMAD_SET(request.scale, scale);
}
void gammad_set_rate(gammad_request* request, double rate) {
  GAMMAD_SET(request.rate, rate);
}
void gammad_set_seed(gammad_request* request, uint64_t seed) {
  GAMMAD_SET(request.seed, seed);
}
void gammad_unset_scale(gammad_request* request) {
  GAMMAD_SET(request.scale, std::nullopt);
}
void gammad_unset_rate(gammad_request* request) {
  GAMMAD_SET(request.rate, std::nullopt);
}
void gammad_unset_seed(gammad_request* request) {
  GAMMAD_SET(request.seed, std::nullopt);
}
void gammad_set_stream(gammad_request* request, uint64_t stream) {
  GAMMAD_SET(request.stream, stream);
}
void gammad_set_offset(gammad_request* request, uint64_t offset) {
  GAMMAD_SET(request.offset, offset);
}
void gammad_set_dtype(gammad_request* request, int dtype) {
  GAMMAD_SET(dtype, dtype);
}
void gammad_set_log(gammad_request* request, int log) {
  GAMMAD_SET(request.log, log != 0);
}
void gammad_set_shapes(gammad_request* request, const double* shapes,
                       size_t count) {
  GAMMAD_SET(shapes, ArrayOf(shapes, count));
}
void gammad_set_scales(gammad_request* request, const double* scales,
                       size_t count) {
  GAMMAD_SET(scales, ArrayOf(scales, count));
}
void gammad_set_rates(gammad_request* request, const double* rates,
                      size_t count) {
  GAMMAD_SET(rates, ArrayOf(rates, count));
}

int gammad_set_distribution(gammad_request* request, const char* name) {
  return Guard(
      [&] {
        GAMMAD_RETURN_IF_ERROR(gammad::DistributionNamed(name).status());
        request->distribution = name;
        request->parameters.clear();
        return absl::OkStatus();
      },
      request, name);
}

int gammad_set_parameter(gammad_request* request, const char* name,
                         double value) {
  return Guard(
      [&] {
        return SetParameter(*request, name, {value, std::nullopt});
      },
      request, name);
}

int gammad_set_parameter_array(gammad_request* request, const char* name,
                               const double* values, size_t count) {
  return Guard(
      [&] {
        return SetParameter(*request, name, {1, ArrayOf(values, count)});
      },
      request, name, values);
}

int gammad_set_devices(gammad_request* request, const char* list) {
  return Guard(
      [&] {
        request->request.devices = absl::StrSplit(list, ',', absl::SkipEmpty());
        return absl::OkStatus();
      },
      request, list);
}

int gammad_fill(const gammad_client* client, const gammad_request* request,
                void* out, uint64_t count, uint64_t* seed) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const Call call,
                                CallFor(client->client, *request, count));
        GAMMAD_ASSIGN_OR_RETURN(const gammad::Spec spec, Fill(call, out));
        if (seed != nullptr) *seed = spec.seed;
        return absl::OkStatus();
      },
      client, request);
}

int gammad_moments(const gammad_client* client, const gammad_request* request,
                   uint64_t count, gammad_summary* summary) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const Call call,
                                CallFor(client->client, *request, count));
        GAMMAD_ASSIGN_OR_RETURN(const gammad::MomentsResult result,
                                call.sampler.Moments(call.samples));
        const gammad::Moments& m = result.moments;
        *summary = {m.count,
                    result.spec.seed,
                    m.zeros,
                    m.infinities,
                    m.mean.value_or(NAN),
                    m.variance.value_or(NAN),
                    m.skewness.value_or(NAN),
                    m.excess_kurtosis.value_or(NAN),
                    m.min.value_or(NAN),
                    m.max.value_or(NAN)};
        return absl::OkStatus();
      },
      client, request, summary);
}

int gammad_histogram(const gammad_client* client, const gammad_request* request,
                     uint64_t count, const double* edges, size_t edge_count,
                     uint64_t* counts) {
  return Guard(
      [&] {
        if (edge_count == 0 || edge_count > 4097) {
          return absl::InvalidArgumentError(absl::StrCat(
              "edges has ", edge_count, " entries; it must have 2 to 4097"));
        }
        GAMMAD_ASSIGN_OR_RETURN(const Call call,
                                CallFor(client->client, *request, count));
        GAMMAD_ASSIGN_OR_RETURN(
            const gammad::HistogramResult result,
            call.sampler.Histogram(call.samples, {edges, edges + edge_count}));
        counts[0] = result.below;
        *std::ranges::copy(result.counts, counts + 1).out = result.above;
        return absl::OkStatus();
      },
      client, request, edges, counts);
}

int gammad_reader_new(const gammad_client* client,
                      const gammad_request* request, uint64_t count,
                      uint64_t batch, gammad_reader** reader) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const Call call,
                                CallFor(client->client, *request, count));
        GAMMAD_ASSIGN_OR_RETURN(
            auto opened, call.sampler.Sample(call.samples, {.batch = batch}));
        *reader = new gammad_reader{std::move(opened)};
        return absl::OkStatus();
      },
      client, request, reader);
}

int gammad_reader_next(gammad_reader* reader, const void** data,
                       uint64_t* count) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const std::optional<gammad::Batch> batch,
                                reader->reader->Next());
        *data = batch ? batch->data.data() : nullptr;
        *count = batch ? batch->count : 0;
        return absl::OkStatus();
      },
      reader, data, count);
}

void gammad_reader_free(gammad_reader* reader) { delete reader; }

int gammad_generator_new(const gammad_client* client, uint64_t seed,
                         uint64_t stream, gammad_generator** generator) {
  return Guard(
      [&] {
        *generator = new gammad_generator{
            client->client, {client->client, {.seed = seed, .stream = stream}}};
        return absl::OkStatus();
      },
      client, generator);
}

void gammad_generator_free(gammad_generator* generator) { delete generator; }

int gammad_next_with_scale(gammad_generator* generator, double shape,
                           double scale, double* sample) {
  return Next(generator, {.shape = shape, .scale = scale}, sample);
}

int gammad_next_with_rate(gammad_generator* generator, double shape,
                          double rate, double* sample) {
  return Next(generator, {.shape = shape, .rate = rate}, sample);
}

int gammad_generator_fill(gammad_generator* generator,
                          const gammad_request* request, void* out,
                          uint64_t count) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(Call call,
                                CallFor(generator->client, *request, count));
        const gammad::Position position = generator->generator.position();
        call.samples.seed = position.seed;
        call.samples.stream = position.stream;
        call.samples.offset = position.offset;
        GAMMAD_RETURN_IF_ERROR(Fill(call, out).status());
        return generator->generator.Skip(count);
      },
      generator, request);
}

int gammad_generator_save(const gammad_generator* generator,
                          char position[GAMMAD_POSITION_SIZE]) {
  return Guard(
      [&] {
        position[generator->generator.position().ToString().copy(
            position, GAMMAD_POSITION_SIZE - 1)] = '\0';
        return absl::OkStatus();
      },
      generator, position);
}

int gammad_generator_restore(const gammad_client* client, const char* position,
                             gammad_generator** generator) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const gammad::Position start,
                                gammad::Position::Parse(position));
        *generator =
            new gammad_generator{client->client, {client->client, start}};
        return absl::OkStatus();
      },
      client, position, generator);
}
