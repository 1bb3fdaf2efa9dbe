// The handlers that XLA calls for gammad.jax, on the CPU and on CUDA.
//
// A call has three attributes, all strings: "name", of a distribution or a
// special function; "operands", their names with commas between; and "log",
// which is "true" or "false". A distribution's first operand is "seed", which
// holds two u32 for each member of a batch. The batch's dimensions lead those
// of every other array too. All arrays but the seeds have the result's rank,
// and a dimension of 1 is broadcast.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/python/binding.h"
#include "client/python/xla_abi.h"
#include "common/status_macros.h"
#include "gammad/rng.h"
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

// One of a call's arrays, divided among the members of the batch.
class BatchedBuffer {
 public:
  // `batch` has the dimensions that the buffer's first ones broadcast to.
  static absl::StatusOr<BatchedBuffer> Of(const xla::Buffer& buffer,
                                          std::span<const int64_t> batch) {
    const auto rank = static_cast<int64_t>(batch.size());
    if (buffer.rank < rank)
      return absl::InvalidArgumentError(
          "an array lacks the batch's dimensions");
    BatchedBuffer batched;
    batched.data_ = static_cast<char*>(buffer.data);
    batched.dimensions_.assign(buffer.dimensions + rank,
                               buffer.dimensions + buffer.rank);
    int64_t step = sizeof(uint32_t);
    if (buffer.type != xla::Type::kU32) {
      GAMMAD_ASSIGN_OR_RETURN(batched.dtype_, FloatType(buffer.type));
      step = SizeOf(*batched.dtype_);
    }
    for (const int64_t extent : batched.dimensions_) step *= extent;
    for (int64_t axis = rank; axis-- != 0;) {
      const int64_t extent = buffer.dimensions[axis];
      if (extent != 1 && extent != batch[axis])
        return absl::InvalidArgumentError("the arrays' batches differ");
      batched.axes_.push_back({batch[axis], extent == 1 ? 0 : step});
      step *= extent;
    }
    return batched;
  }

  // Members are numbered in C's order.
  char* Member(int64_t number) const {
    char* address = data_;
    for (const auto& [extent, step] : axes_) {
      address += number % extent * step;
      number /= extent;
    }
    return address;
  }

  // It has none if it holds seeds.
  const std::optional<Dtype>& dtype() const { return dtype_; }

  // Of one member.
  const std::vector<int64_t>& dimensions() const { return dimensions_; }

 private:
  struct Axis {
    int64_t extent;
    int64_t step;  // In bytes.
  };

  static absl::StatusOr<Dtype> FloatType(xla::Type type) {
    if (type == xla::Type::kF64) return Dtype::kF64;
    if (type == xla::Type::kF32) return Dtype::kF32;
    if (type == xla::Type::kF16) return Dtype::kF16;
    if (type == xla::Type::kBf16) return Dtype::kBf16;
    return absl::InvalidArgumentError(
        "an array's dtype must be float64, float32, float16 or bfloat16");
  }

  char* data_ = nullptr;
  std::optional<Dtype> dtype_;
  std::vector<int64_t> dimensions_;
  std::vector<Axis> axes_;  // The last comes first.
};

absl::Status RunXlaCall(const xla::Call& call, const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const std::string name, XlaAttribute(call, "name"));
  GAMMAD_ASSIGN_OR_RETURN(const std::string log, XlaAttribute(call, "log"));
  GAMMAD_ASSIGN_OR_RETURN(const std::string listed,
                          XlaAttribute(call, "operands"));
  const std::vector<std::string> names = absl::StrSplit(listed, ',');
  if (call.results.count != 1 || call.operands.count != std::ssize(names))
    return absl::InvalidArgumentError(
        "the call needs one result, and a name for each operand");

  const bool samples = names[0] == "seed";
  const xla::Buffer& result = *call.results.items[0];
  const int64_t batch_rank = samples ? call.operands.items[0]->rank - 1 : 0;
  if (batch_rank < 0 || batch_rank > result.rank)
    return absl::InvalidArgumentError("the seeds' rank must fit the result's");
  const std::span<const int64_t> batch(result.dimensions, batch_rank);
  GAMMAD_ASSIGN_OR_RETURN(const auto out, BatchedBuffer::Of(result, batch));
  std::vector<BatchedBuffer> operands;
  for (size_t i = 0; i < names.size(); ++i) {
    GAMMAD_ASSIGN_OR_RETURN(auto operand,
                            BatchedBuffer::Of(*call.operands.items[i], batch));
    const bool fits = samples && i == 0
                          ? !operand.dtype() && operand.dimensions()[0] == 2
                          : operand.dtype().has_value();
    if (!fits || !out.dtype())
      return absl::InvalidArgumentError(
          "a seed must be two uint32, and every other array must hold floats");
    operands.push_back(std::move(operand));
  }

  int64_t members = 1;
  for (const int64_t extent : batch) members *= extent;
  FillOptions options = {
      .queue = queue, .log = log == "true", .checked = false};
  for (int64_t member = 0; member < members; ++member) {
    Distribution work = {name};
    for (size_t i = samples ? 1 : 0; i < names.size(); ++i) {
      const BatchedBuffer& array = operands[i];
      work.arguments.emplace_back(
          names[i],
          Array{array.Member(member), *array.dtype(), array.dimensions()});
    }
    const Output to = {out.Member(member), *out.dtype(), out.dimensions()};
    if (!samples) return Evaluate(work, to, options);
    options.device_seed =
        reinterpret_cast<const uint64_t*>(operands[0].Member(member));
    GAMMAD_RETURN_IF_ERROR(DefaultRng(0).Fill(work, to, options));
  }
  return absl::OkStatus();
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
