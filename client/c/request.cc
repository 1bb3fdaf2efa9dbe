// The C API's requests, and their setters.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/c/calls.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "kernels/work/work.h"

namespace {

using gammad::c::Guard;

// For gamma's own setters. A NULL request is reported where it is used, and so
// is a lack of memory.
template <typename Function>
void Change(gammad_request* request, const char* name, Function change) {
  if (request == nullptr) return;
  const int code = Guard([&] {
    gammad_request::Value& value = request->parameters[name];
    change(value);
    if (!value.scalar && !value.array) request->parameters.erase(name);
    return absl::OkStatus();
  });
  request->short_of_memory |= code != GAMMAD_OK;
}

void SetScalar(gammad_request* request, const char* name,
               std::optional<double> scalar) {
  Change(request, name, [&](auto& value) { value.scalar = scalar; });
}

void SetFlat(gammad_request* request, const char* name, const double* values,
             size_t count) {
  Change(request, name, [&](auto& value) {
    value.array.reset();
    if (values != nullptr) value.array = gammad::ArrayOf(values, count);
    value.flat = true;
  });
}

absl::Status SetParameter(gammad_request& request, const char* name,
                          gammad_request::Value value) {
  if (!request.distribution && !request.model && !value.array)
    return absl::InvalidArgumentError(
        "call gammad_set_distribution before setting a parameter by name");
  request.parameters[name] = std::move(value);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> ListOf(const int64_t* numbers, int rank) {
  if (rank >= 0 && rank <= 64 && (rank == 0 || numbers != nullptr))
    return std::vector(numbers, numbers + rank);
  return absl::InvalidArgumentError(absl::StrCat(
      "rank is ", rank, "; it must be 0 to 64, with as many dimensions"));
}

}  // namespace

gammad_request* gammad_request_new() {
  return new (std::nothrow) gammad_request;
}
void gammad_request_free(gammad_request* request) { delete request; }

// A NULL request is reported where it is used.
#define GAMMAD_SET(member, value) \
  if (request != nullptr) request->member = value

void gammad_set_shape(gammad_request* request, double shape) {
  SetScalar(request, "shape", shape);
}
void gammad_set_scale(gammad_request* request, double scale) {
  SetScalar(request, "scale", scale);
}
void gammad_set_rate(gammad_request* request, double rate) {
  SetScalar(request, "rate", rate);
}
void gammad_set_seed(gammad_request* request, uint64_t seed) {
  GAMMAD_SET(samples.seed, seed);
}
void gammad_unset_scale(gammad_request* request) {
  SetScalar(request, "scale", std::nullopt);
}
void gammad_unset_rate(gammad_request* request) {
  SetScalar(request, "rate", std::nullopt);
}
void gammad_unset_seed(gammad_request* request) {
  GAMMAD_SET(samples.seed, std::nullopt);
}
void gammad_set_stream(gammad_request* request, uint64_t stream) {
  GAMMAD_SET(samples.stream, stream);
}
void gammad_set_offset(gammad_request* request, uint64_t offset) {
  GAMMAD_SET(samples.offset, offset);
}
void gammad_set_dtype(gammad_request* request, int dtype) {
  GAMMAD_SET(dtype, dtype);
}
void gammad_set_log(gammad_request* request, int log) {
  GAMMAD_SET(samples.log, log != 0);
}
void gammad_set_shapes(gammad_request* request, const double* shapes,
                       size_t count) {
  SetFlat(request, "shape", shapes, count);
}
void gammad_set_scales(gammad_request* request, const double* scales,
                       size_t count) {
  SetFlat(request, "scale", scales, count);
}
void gammad_set_rates(gammad_request* request, const double* rates,
                      size_t count) {
  SetFlat(request, "rate", rates, count);
}

int gammad_set_distribution(gammad_request* request, const char* name) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const auto row, gammad::RowNamed(name));
        if (request->distribution || request->model)
          request->parameters.clear();
        request->model.reset();
        request->result.clear();
        request->distribution = row;
        gammad_set_row(request, 0, -1);
        return absl::OkStatus();
      },
      request, name);
}

int gammad_set_model(gammad_request* request, const char* text) {
  return Guard(
      [&] {
        request->model = text;
        request->distribution.reset();
        request->parameters.clear();
        request->result.clear();
        gammad_set_row(request, 0, -1);
        return absl::OkStatus();
      },
      request, text);
}

int gammad_set_result(gammad_request* request, const char* name) {
  return Guard(
      [&] {
        request->result = name;
        return absl::OkStatus();
      },
      request, name);
}

int gammad_sample_size(const gammad_request* request, uint32_t* values) {
  return Guard(
      [&] {
        gammad::Work work = {.width = request->width,
                             .component = request->component};
        if (request->model) {
          GAMMAD_ASSIGN_OR_RETURN(const auto model,
                                  gammad::c::ModelOf(*request));
          GAMMAD_ASSIGN_OR_RETURN(work,
                                  gammad::ResolveWork(model, {.seed = 0}));
        }
        *values = work.values();
        return absl::OkStatus();
      },
      request, values);
}

void gammad_set_progress(gammad_request* request,
                         int (*report)(uint64_t, void*), void* context) {
  GAMMAD_SET(options.progress, nullptr);
  if (report != nullptr)
    GAMMAD_SET(options.progress,
               [=](uint64_t done) { return report(done, context) != 0; });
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
        return SetParameter(*request, name,
                            {{}, gammad::ArrayOf(values, count), true});
      },
      request, name, values);
}

int gammad_set_devices(gammad_request* request, const char* list) {
  return Guard(
      [&] {
        request->samples.devices = absl::StrSplit(list, ',', absl::SkipEmpty());
        return absl::OkStatus();
      },
      request, list);
}

int gammad_set_parameter_view(gammad_request* request, const char* name,
                              const void* data, int dtype, int rank,
                              const int64_t* dimensions,
                              const int64_t* strides) {
  return Guard(
      [&] {
        if (dtype < GAMMAD_F64 || dtype > GAMMAD_BF16)
          return absl::InvalidArgumentError(
              absl::StrCat("the dtype of ", name, " is ", dtype,
                           "; it must be that of a float"));
        gammad::Array array = {data, static_cast<gammad::Dtype>(dtype)};
        GAMMAD_ASSIGN_OR_RETURN(array.dimensions, ListOf(dimensions, rank));
        if (strides != nullptr) array.strides.assign(strides, strides + rank);
        return SetParameter(*request, name, {{}, std::move(array)});
      },
      request, name);
}

int gammad_set_dimensions(gammad_request* request, int rank,
                          const int64_t* dimensions) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(request->samples.dimensions,
                                ListOf(dimensions, rank));
        return absl::OkStatus();
      },
      request);
}

void gammad_set_row(gammad_request* request, uint32_t width,
                    int64_t component) {
  GAMMAD_SET(width, width);
  GAMMAD_SET(component, std::nullopt);
  if (component >= 0)
    GAMMAD_SET(component, std::min<int64_t>(component, UINT32_MAX));
}

void gammad_set_queue(gammad_request* request, const gammad_queue* queue) {
  GAMMAD_SET(queue, queue == nullptr ? std::nullopt : std::optional(*queue));
}
void gammad_set_checked(gammad_request* request, int checked) {
  GAMMAD_SET(options.checked, checked != 0);
}
void gammad_set_device_seed(gammad_request* request, const uint64_t* seed) {
  GAMMAD_SET(options.device_seed, seed);
}
void gammad_set_device_offset(gammad_request* request, const uint64_t* offset) {
  GAMMAD_SET(options.device_offset, offset);
}
