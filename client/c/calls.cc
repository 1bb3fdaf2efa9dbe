#include "client/c/calls.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "client/daemons/calls.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "gammad/model.h"
#include "gammad/special.h"

namespace gammad::c {
namespace {

absl::StatusOr<Distribution> DistributionOf(const gammad_request& from,
                                            const Samples& samples) {
  if (from.model) return ModelOf(from);
  if (!from.result.empty())
    return absl::InvalidArgumentError(
        "a result is named, but there is no model");
  Distribution distribution = {
      from.distribution.value_or("gamma"), {}, from.width, from.component};
  if (!from.distribution && !from.parameters.contains("shape"))
    distribution.arguments.emplace_back("shape", 1);
  for (const auto& [name, value] : from.parameters) {
    // A shape cannot be taken back, so an array takes its place.
    if (value.scalar && !(value.array && name == "shape"))
      distribution.arguments.emplace_back(name, *value.scalar);
    if (!value.array) continue;
    Array array = *value.array;
    // A row has one count of trials.
    const uint32_t width = name == "n" ? 0 : from.width;
    if (value.flat && (width == 0 || array.dimensions.front() != width)) {
      const uint64_t each = std::max(width, 1U);
      const auto elements = static_cast<uint64_t>(array.dimensions.front());
      if (elements % each != 0 || elements / each != samples.count) {
        return absl::InvalidArgumentError(absl::StrCat(
            "a parameter array has ", elements, " elements; it must have ",
            width == 0 ? "one" : absl::StrCat(each, " for all, or as many"),
            " for each of ", samples.count, " samples"));
      }
      array.dimensions = samples.dimensions;
      if (width != 0) array.dimensions.push_back(width);
    }
    distribution.arguments.emplace_back(name, std::move(array));
  }
  return distribution;
}

}  // namespace

absl::StatusOr<Distribution> ModelOf(const gammad_request& request) {
  std::vector<Argument> data;
  for (const auto& [name, value] : request.parameters) {
    if (value.scalar) data.emplace_back(name, *value.scalar);
    if (value.array) data.emplace_back(name, *value.array);
  }
  GAMMAD_ASSIGN_OR_RETURN(const Model model,
                          Model::Create(*request.model, data));
  Distribution scenarios = model.Result(request.result);
  scenarios.component = request.component;
  return scenarios;
}

absl::StatusOr<DeviceQueue> QueueOf(const gammad_queue& queue) {
  switch (queue.kind) {
    case GAMMAD_CPU:
      return DeviceQueue::Cpu(queue.threads);
    case GAMMAD_CUDA:
      return DeviceQueue::Cuda(queue.handle);
    case GAMMAD_HIP:
      return DeviceQueue::Hip(queue.handle);
    case GAMMAD_LEVEL_ZERO:
      return DeviceQueue::LevelZero(queue.ze_context, queue.ze_device,
                                    queue.handle);
    case GAMMAD_SYCL:
      return DeviceQueue::Sycl(queue.handle);
    default:
      return absl::InvalidArgumentError(
          absl::StrCat("the queue's kind is ", queue.kind,
                       "; it must be GAMMAD_CPU, GAMMAD_CUDA, GAMMAD_HIP, "
                       "GAMMAD_LEVEL_ZERO or GAMMAD_SYCL"));
  }
}

absl::StatusOr<Call> Call::Of(const Client* client,
                              const gammad_request& request, uint64_t count,
                              const Position* start) {
  if (client == nullptr && !request.queue && start == nullptr)
    return absl::InvalidArgumentError("an argument is NULL");
  if (request.dtype &&
      (request.dtype < GAMMAD_F64 || request.dtype > GAMMAD_I64)) {
    return absl::InvalidArgumentError(
        absl::StrCat("dtype is ", *request.dtype,
                     "; it must be GAMMAD_F64, GAMMAD_F32, GAMMAD_F16, "
                     "GAMMAD_BF16 or GAMMAD_I64"));
  }
  if (request.short_of_memory) throw std::bad_alloc();
  Call call;
  call.client_ = request.queue ? nullptr : client;
  Samples& samples = call.samples_ = request.samples;
  if (call.client_ == nullptr && !samples.devices.empty())
    return absl::InvalidArgumentError(
        "devices are a daemon's, but this request runs in this process");
  if (call.client_ != nullptr && request.options.checked == false)
    return absl::InvalidArgumentError(
        "a daemon always checks parameters; without a check, a request needs a "
        "queue");
  if (start != nullptr) {
    // Ranks that set these would all get the same samples.
    if ((samples.stream != 0 && samples.stream != start->stream) ||
        (samples.offset != 0 && samples.offset != start->offset))
      return absl::InvalidArgumentError(
          "the request has a stream or an offset, which a generator or a "
          "function would not use");
    samples.seed = start->seed;
    samples.stream = start->stream;
    samples.offset = start->offset;
  }
  if (!samples.seed) samples.seed = DrawSeed();
  GAMMAD_RETURN_IF_ERROR(CheckIndices(samples.offset, count));
  samples.count = count;
  GAMMAD_ASSIGN_OR_RETURN(const DistributionNumber number,
                          RowNamed(request.distribution.value_or("gamma")));
  samples.dtype = request.dtype ? static_cast<Dtype>(*request.dtype)
                                : InfoOf(number).default_dtype();
  if (samples.dimensions.empty())
    samples.dimensions = {static_cast<int64_t>(count)};
  GAMMAD_RETURN_IF_ERROR(CheckDimensions(samples));
  GAMMAD_ASSIGN_OR_RETURN(call.distribution_, DistributionOf(request, samples));
  call.options_ = request.options;
  call.options_.log = samples.log;
  if (call.client_ != nullptr && call.options_.is_placed_on_device())
    return absl::InvalidArgumentError(
        "a seed or an offset in device memory needs a queue");
  GAMMAD_ASSIGN_OR_RETURN(call.options_.queue,
                          QueueOf(request.queue.value_or(gammad_queue{})));
  return call;
}

absl::StatusOr<Work> Call::ForSummary() const {
  return ResolveSummary(distribution_, samples_);
}

Venue Call::venue() const {
  if (client_ == nullptr) return InProcess(options_.queue);
  return DaemonCalls(*client_, samples_.devices);
}

absl::Status Call::Fill(void* out, const uint64_t* indices) const {
  if (out == nullptr && samples_.count != 0)
    return absl::InvalidArgumentError("out is NULL");
  if (client_ != nullptr)
    return Sampler(*client_, distribution_)
        .FillBytes(samples_, out, progress())
        .status();
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveWork(distribution_, samples_));
  GAMMAD_ASSIGN_OR_RETURN(
      StridedWork strided,
      ResolveArrays(distribution_, work, samples_.dimensions));
  strided.indices = indices;
  strided.is_addressed = indices != nullptr;
  return FillOnQueue(std::move(strided), out, options_);
}

absl::Status Call::Evaluate(void* out) const {
  return gammad::Evaluate(
      distribution_, {out, *samples_.dtype, samples_.dimensions}, options_);
}

absl::StatusOr<std::unique_ptr<BatchReader>> Call::Read(uint64_t batch) const {
  if (client_ == nullptr)
    return absl::InvalidArgumentError(
        "a reader's batches come from a daemon, so its request takes no queue");
  return Sampler(*client_, distribution_).Sample(samples_, {.batch = batch});
}

}  // namespace gammad::c
