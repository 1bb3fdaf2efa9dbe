#include "client/c/calls.h"

#include "absl/strings/str_cat.h"
#include "client/daemons/calls.h"
#include "common/status_macros.h"
#include "gammad/model.h"
#include "kernels/work/names.h"

namespace gammad::c {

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
  if (!request.has_sound_dtype()) {
    return absl::InvalidArgumentError(
        absl::StrCat("dtype is ", *request.dtype,
                     "; it must be GAMMAD_F64, GAMMAD_F32, GAMMAD_F16, "
                     "GAMMAD_BF16 or GAMMAD_I64"));
  }
  if (request.short_of_memory) throw std::bad_alloc();
  Call call(request.queue ? nullptr : client, request, count);
  const Samples& samples = request.samples;
  if (call.client_ == nullptr && !samples.devices.empty())
    return absl::InvalidArgumentError(
        "devices are a daemon's, but this request runs in this process");
  if (call.client_ != nullptr && request.options.checked == false)
    return absl::InvalidArgumentError(
        "a daemon always checks parameters; without a check, a request needs a "
        "queue");
  // Ranks that set these would all get the same samples.
  if (start != nullptr &&
      ((samples.stream != 0 && samples.stream != start->stream) ||
       (samples.offset != 0 && samples.offset != start->offset)))
    return absl::InvalidArgumentError(
        "the request has a stream or an offset, which a generator or a "
        "function would not use");
  call.start_ = start != nullptr
                    ? *start
                    : Position{samples.seed ? *samples.seed : DrawSeed(),
                               samples.stream, samples.offset};
  GAMMAD_RETURN_IF_ERROR(CheckIndices(call.start_.offset, count));
  GAMMAD_RETURN_IF_ERROR(CheckDimensions(samples.dimensions, count));
  GAMMAD_RETURN_IF_ERROR(CheckDevices(samples.devices));
  if (!request.model && !request.result.empty())
    return absl::InvalidArgumentError(
        "a result is named, but there is no model");
  if (call.client_ != nullptr && request.options.is_placed_on_device())
    return absl::InvalidArgumentError(
        "a seed or an offset in device memory needs a queue");
  if (request.queue) {
    GAMMAD_ASSIGN_OR_RETURN(call.queue_, QueueOf(*request.queue));
  }
  return call;
}

std::span<const int64_t> Call::dimensions() const {
  const std::vector<int64_t>& given = request_.samples.dimensions;
  return given.empty() ? std::span(&count_, 1) : std::span(given);
}

FillOptions Call::options() const {
  FillOptions options = request_.options;
  options.queue = queue_;
  return options;
}

struct Call::Given {
  NamedValues values;
  ArrayRefs arrays;
  PerAxis of_rows;  // The dimensions of an array with a row for each sample.
};

// Sets all of the work but its operands.
absl::Status Call::Gather(Given& given, Work& work) const {
  PlaceAt(start_, work);
  work.distribution = request_.row();
  work.dtype = request_.type();
  work.log = request_.samples.log;
  if (request_.model) return absl::OkStatus();
  work.width = request_.width;
  work.component = request_.component;
  if (!request_.distribution && !request_.parameters.contains("shape"))
    given.values.push_back({"shape", 1});
  for (const auto& [name, value] : request_.parameters) {
    // A shape cannot be taken back, so an array takes its place.
    if (value.scalar && !(value.array && name == "shape"))
      given.values.emplace_back() = {name, *value.scalar};
    if (!value.array) continue;
    given.values.emplace_back() = {name, 1, true};
    const uint32_t k = FindOperand(work.distribution, name).k;
    if (k == kMostOperands) continue;
    ArrayRef& array = given.arrays[k].emplace(ArrayRef::To(*value.array));
    const uint32_t width = k == 0 ? work.width : 0;
    if (!value.flat || (width != 0 && array.dimensions.front() == width))
      continue;
    const int64_t each = std::max(width, 1U);
    const int64_t elements = array.dimensions.front();
    if (__int128_t{count_} * each != elements) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a parameter array has ", elements, " elements; it must have ",
          width == 0 ? "one" : absl::StrCat(each, " for all, or as many"),
          " for each of ", count_, " samples"));
    }
    array.dimensions = dimensions();
    if (width == 0) continue;
    given.of_rows.assign(array.dimensions.begin(), array.dimensions.end());
    given.of_rows.push_back(width);
    array.dimensions = given.of_rows;
  }
  return absl::OkStatus();
}

absl::Status Call::Resolve(StridedWork& strided) const {
  Work& work = strided.work;
  Given given;
  GAMMAD_RETURN_IF_ERROR(Gather(given, work));
  if (request_.model) {
    GAMMAD_ASSIGN_OR_RETURN(const Distribution model, ModelOf(request_));
    GAMMAD_RETURN_IF_ERROR(BindDistribution(model, work));
  } else if (work.distribution >= kDistributions.size()) {
    return DistributionNamed(InfoOf(work.distribution).name).status();
  } else {
    work.width = WidthOf(work, given.arrays);
    GAMMAD_ASSIGN_OR_RETURN(work.operands,
                            Bind(work.distribution, given.values));
  }
  return Broadcast(dimensions(), given.arrays, strided);
}

absl::StatusOr<BoundWork> Call::ForADaemon() const {
  BoundWork bound;
  GAMMAD_RETURN_IF_ERROR(Resolve(bound.strided));
  GAMMAD_RETURN_IF_ERROR(ShareEqualRows(bound.strided));
  return bound;
}

absl::StatusOr<Work> Call::ForSummary() const {
  GAMMAD_RETURN_IF_ERROR(CheckSummarySize(dimensions()));
  GAMMAD_ASSIGN_OR_RETURN(const BoundWork bound, ForADaemon());
  GAMMAD_RETURN_IF_ERROR(CheckSummary(bound.strided.work));
  return bound.strided.work;
}

Venue Call::venue() const {
  if (client_ == nullptr) return InProcess(queue_);
  return DaemonCalls(*client_, request_.samples.devices);
}

absl::Status Call::Fill(void* out, const uint64_t* indices) const {
  if (out == nullptr && count_ != 0)
    return absl::InvalidArgumentError("out is NULL");
  if (client_ != nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(const BoundWork bound, ForADaemon());
    return DaemonCalls(*client_, request_.samples.devices)
        .Fill(bound, out, progress());
  }
  StridedWork strided;
  GAMMAD_RETURN_IF_ERROR(Resolve(strided));
  strided.indices = indices;
  strided.is_addressed = indices != nullptr;
  return FillOnQueue(std::move(strided), out, options());
}

absl::Status Call::Evaluate(void* out) const {
  GAMMAD_RETURN_IF_ERROR(
      FunctionNamed(request_.model ? "" : InfoOf(request_.row()).name)
          .status());
  StridedWork strided;
  Given given;
  GAMMAD_RETURN_IF_ERROR(Gather(given, strided.work));
  return EvaluateOnQueue(given.values, given.arrays, dimensions(),
                         std::move(strided), out, options());
}

absl::StatusOr<std::unique_ptr<BatchReader>> Call::Read(uint64_t batch) const {
  if (client_ == nullptr)
    return absl::InvalidArgumentError(
        "a reader's batches come from a daemon, so its request takes no queue");
  GAMMAD_ASSIGN_OR_RETURN(const BoundWork bound, ForADaemon());
  return DaemonCalls(*client_, request_.samples.devices)
      .Read(bound, {.batch = batch});
}

}  // namespace gammad::c
