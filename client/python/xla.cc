// The handlers that XLA calls for gammad.jax, on the CPU and on CUDA.
//
// A call has three attributes, all strings: "name", of a distribution or a
// special function; "operands", their names with commas between; and "log",
// which is "true" or "false". A distribution's first operand is "seed", which
// holds two u32 for each member of a batch. The batch's dimensions lead those
// of every other array too. All arrays but the seeds have the result's rank,
// and a dimension of 1 is broadcast.
//
// If the result is a shard, the last operand is "start": two u32 with the index
// of its first sample. The attribute "steps" then lists what a step along each
// of the result's dimensions adds to the index.

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/python/binding.h"
#include "client/python/xla_abi.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "gammad/special.h"

namespace gammad::python {
namespace {

absl::StatusOr<std::string> XlaAttribute(const xla::Call& call,
                                         std::string_view name) {
  const xla::Attributes& all = call.attributes;
  for (int64_t i = 0; i < all.count; ++i) {
    if (std::string_view(all.names[i]->data, all.names[i]->size) != name ||
        all.kinds[i] != xla::kStringAttribute)
      continue;
    const auto* text = static_cast<const xla::Text*>(all.values[i]);
    return std::string(text->data, text->size);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the call needs the string attribute ", std::string(name)));
}

std::span<const int64_t> ExtentsOf(const xla::Buffer& buffer) {
  return {buffer.dimensions, static_cast<size_t>(buffer.rank)};
}

absl::StatusOr<Array> FloatsIn(const xla::Buffer& buffer) {
  constexpr std::pair<xla::Type, Dtype> kTypes[] = {
      {xla::Type::kF64, Dtype::kF64},
      {xla::Type::kF32, Dtype::kF32},
      {xla::Type::kF16, Dtype::kF16},
      {xla::Type::kBf16, Dtype::kBf16}};
  const auto extents = ExtentsOf(buffer);
  for (const auto& [theirs, ours] : kTypes) {
    if (buffer.type == theirs)
      return Array{buffer.data, ours, {extents.begin(), extents.end()}};
  }
  return absl::InvalidArgumentError(
      "an array's dtype must be float64, float32, float16 or bfloat16");
}

absl::StatusOr<const uint64_t*> WordsIn(const xla::Buffer& buffer) {
  if (buffer.type != xla::Type::kU32 || buffer.rank == 0 ||
      ExtentsOf(buffer).back() != 2)
    return absl::InvalidArgumentError("a seed or a start must be two uint32");
  return static_cast<const uint64_t*>(buffer.data);
}

// `steps` is empty unless the result is a shard.
absl::StatusOr<Runs> RunsOfBatch(std::span<const int64_t> samples,
                                 std::span<const int64_t> seeds,
                                 const std::vector<std::string>& steps) {
  if (seeds.size() > samples.size() ||
      (!steps.empty() && steps.size() < samples.size()))
    return absl::InvalidArgumentError(
        "the seeds' rank and the steps must fit the result");
  std::vector<Runs::Dimension> all(samples.size());
  uint64_t index_step = 1;
  uint64_t seed_step = 1;
  for (size_t axis = all.size(); axis-- != 0;) {
    Runs::Dimension& dimension = all[axis];
    dimension.extent = samples[axis];
    if (axis >= seeds.size()) {
      dimension.index_step =
          std::exchange(index_step, index_step * samples[axis]);
      if (!steps.empty() &&
          !absl::SimpleAtoi(steps[axis], &dimension.index_step))
        return absl::InvalidArgumentError("a step must be a whole number");
    } else if (seeds[axis] == samples[axis]) {
      dimension.seed_step = std::exchange(seed_step, seed_step * seeds[axis]);
    } else if (seeds[axis] != 1) {
      return absl::InvalidArgumentError("the arrays' batches differ");
    }
  }
  return Runs(all);
}

absl::Status RunXlaCall(const xla::Call& call, const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const std::string name, XlaAttribute(call, "name"));
  GAMMAD_ASSIGN_OR_RETURN(const std::string log, XlaAttribute(call, "log"));
  GAMMAD_ASSIGN_OR_RETURN(const std::string listed,
                          XlaAttribute(call, "operands"));
  const std::vector<std::string> names = absl::StrSplit(listed, ',');
  if (call.results.count != 1 || call.operands.count != std::ssize(names))
    return absl::InvalidArgumentError(
        "the call needs one result, and a name for each operand");

  const xla::Buffer& result = *call.results.items[0];
  GAMMAD_ASSIGN_OR_RETURN(const Array out, FloatsIn(result));
  FillOptions options = {
      .queue = queue, .log = log == "true", .checked = false};
  Distribution distribution = {name};
  std::span<const int64_t> seeds;
  std::vector<std::string> steps;
  for (size_t i = 0; i < names.size(); ++i) {
    const xla::Buffer& buffer = *call.operands.items[i];
    if (names[i] == "seed") {
      GAMMAD_ASSIGN_OR_RETURN(options.device_seed, WordsIn(buffer));
      seeds = ExtentsOf(buffer).first(buffer.rank - 1);
    } else if (names[i] == "start") {
      GAMMAD_ASSIGN_OR_RETURN(options.device_offset, WordsIn(buffer));
      GAMMAD_ASSIGN_OR_RETURN(const std::string text,
                              XlaAttribute(call, "steps"));
      steps = absl::StrSplit(text, ',');
    } else {
      GAMMAD_ASSIGN_OR_RETURN(Array array, FloatsIn(buffer));
      distribution.arguments.emplace_back(names[i], std::move(array));
    }
  }
  if (names[0] != "seed")
    return Evaluate(distribution, {result.data, out.dtype, out.dimensions},
                    options);

  GAMMAD_ASSIGN_OR_RETURN(
      const Work work,
      ResolveWork(distribution,
                  {.seed = 0, .dtype = out.dtype, .log = options.log}));
  GAMMAD_ASSIGN_OR_RETURN(const auto samples,
                          SampleDimensions(work, out.dimensions));
  StridedWork strided = {work, {}, {}};
  GAMMAD_RETURN_IF_ERROR(
      Broadcast(samples, ArraysOf(distribution, work), strided));
  GAMMAD_ASSIGN_OR_RETURN(const Runs runs, RunsOfBatch(samples, seeds, steps));
  if (!runs.is_one()) strided.runs = &runs;
  return FillOnQueue(std::move(strided), result.data, options);
}

template <bool kOnCuda>
xla::Error* HandleXlaCall(xla::Call* call) {
  if (xla::Extension* extension = call->header.extensions;
      extension != nullptr && extension->kind == xla::kMetadataExtension) {
    xla::Metadata& metadata =
        *reinterpret_cast<xla::MetadataRequest*>(extension)->metadata;
    metadata.version = {{sizeof(xla::Version), nullptr},
                        xla::kMajorVersion,
                        xla::kMinorVersion};
    metadata.traits = 0;
    return nullptr;
  }
  DeviceQueue queue;
  if (kOnCuda) {
    xla::StreamRequest request = {
        {sizeof(xla::StreamRequest), nullptr}, call->context, nullptr};
    if (xla::Error* error = call->api->get_stream(&request)) return error;
    queue = DeviceQueue::Cuda(request.stream);
  }
  const absl::Status status = RunXlaCall(*call, queue);
  if (status.ok()) return nullptr;
  const std::string message = absl::StrCat("gammad: ", status.message());
  xla::NewError error = {{sizeof(xla::NewError), nullptr},
                         message.c_str(),
                         static_cast<int>(status.code())};
  return call->api->new_error(&error);
}

}  // namespace

void DefineXla(nb::module_& module) {
  module.def("xla_handler", [](bool cuda) {
    return nb::capsule(reinterpret_cast<void*>(cuda ? HandleXlaCall<true>
                                                    : HandleXlaCall<false>));
  });
}

}  // namespace gammad::python
