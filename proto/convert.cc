#include "proto/convert.h"

#include <algorithm>

#include "absl/base/call_once.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "grpc/grpc.h"
#include "kernels/work/elements.h"
#include "proto/models.h"

namespace gammad {
namespace {

// A shape of 0 is one that is not there, and so is fine beside an array of
// them.
std::vector<NamedValue> GammaScalars(const v1::Spec& message,
                                     bool needs_shape) {
  std::vector<NamedValue> values;
  if (needs_shape || message.shape() != 0)
    values.push_back({"shape", message.shape()});
  if (message.has_scale()) values.push_back({"scale", message.scale()});
  if (message.has_rate()) values.push_back({"rate", message.rate()});
  return values;
}

// Sets the work's distribution and operands, and checks them.
absl::Status ReadOperands(const v1::Spec& message,
                          std::span<const ArrayName> arrays, Work& work) {
  const bool by_name = !message.distribution().empty();
  const bool has_shapes =
      std::ranges::count(arrays, "shape", &ArrayName::text) != 0;
  std::vector<NamedValue> values =
      GammaScalars(message, !by_name && !has_shapes);
  if ((by_name
           ? !values.empty()
           : !message.parameters().empty() || !message.broadcasts().empty()) ||
      std::ranges::count(arrays, by_name, &ArrayName::in_gamma_field) != 0) {
    return absl::InvalidArgumentError(
        "give either distribution with parameters and arrays, or gamma's own "
        "fields such as shape and shapes, but not both");
  }
  work.distribution = kGamma;
  if (by_name) {
    GAMMAD_ASSIGN_OR_RETURN(work.distribution,
                            DistributionNamed(message.distribution()));
  }
  for (const auto& entry : message.parameters())
    values.push_back({entry.first, entry.second});
  for (const ArrayName& array : arrays)
    values.push_back({.name = array.text, .is_array = true});
  for (const v1::BroadcastArray& array : message.broadcasts())
    values.push_back({.name = array.name(), .is_array = true});
  const bool has_row = message.row_size() != 0;
  if (has_row)
    values.push_back(
        {.name = InfoOf(work.distribution).slots[0].name, .is_array = true});
  GAMMAD_ASSIGN_OR_RETURN(work.operands, Bind(work.distribution, values));
  if (!has_row) return absl::OkStatus();
  if (!InfoOf(work.distribution).has_rows() ||
      std::cmp_not_equal(message.row_size(), work.width)) {
    return absl::InvalidArgumentError(
        absl::StrCat("row has ", message.row_size(),
                     " entries; it is for a distribution of rows, with a width "
                     "that says the same"));
  }
  return ShareRow({message.row().begin(), message.row().end()}, work);
}

absl::Status ReadModelInto(const v1::Spec& message, bool has_arrays,
                           model::SharedProgram program, Work& work) {
  const v1::Model& given = message.model();
  if (has_arrays || !GammaScalars(message, false).empty() ||
      !message.distribution().empty() || !message.parameters().empty() ||
      message.row_size() != 0 || message.width() != 0) {
    return absl::InvalidArgumentError(
        "give either a model with its data, or a distribution with its "
        "parameters, but not both");
  }
  if (!given.digest().empty() &&
      (!given.text().empty() || !given.numbers().empty() ||
       !given.arrays().empty()))
    return absl::InvalidArgumentError(
        "give either a model's digest, or its text and data, but not both");
  if (program == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(program, ReadModel(given));
  }
  return model::BindModel(std::move(program), message.result(), work);
}

void WriteOperands(const Work& work, v1::Spec& message) {
  const DistributionInfo& info = InfoOf(work.distribution);
  message.set_distribution(info.name);
  for (size_t k = 0; k < info.parameters().size(); ++k) {
    if (work.operands[k].form == Operand::Form::kScalar)
      (*message.mutable_parameters())[work.NameOf(k)] = work.operands[k].scalar;
  }
  if (work.row) message.mutable_row()->Add(work.row->begin(), work.row->end());
  message.set_width(work.width);
}

}  // namespace

void KeepGrpcAlive() {
  static absl::once_flag once;
  absl::call_once(once, grpc_init);
}

absl::StatusOr<Work> FromProto(const v1::Spec& message,
                               std::span<const ArrayName> arrays,
                               model::SharedProgram kept) {
  if (message.algorithm() != 0) {
    GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(message.algorithm()));
  }
  if (!v1::Dtype_IsValid(message.dtype())) {
    return absl::InvalidArgumentError(
        absl::StrCat("dtype is ", message.dtype(),
                     "; it must be DTYPE_F64, DTYPE_F32, DTYPE_F16, DTYPE_BF16 "
                     "or DTYPE_I64"));
  }
  Work work = {.seed = message.has_seed() ? message.seed() : DrawSeed(),
               .stream = message.stream(),
               .offset = message.offset(),
               .count = message.count(),
               .log = message.log(),
               .width = message.width()};
  if (message.has_component()) work.component = message.component();
  if (work.width > kMaxElements) {
    return absl::InvalidArgumentError(absl::StrCat(
        "width is ", work.width, "; a daemon takes at most ", kMaxElements));
  }
  if (!message.has_model() && !message.result().empty())
    return absl::InvalidArgumentError("result is set, but there is no model");
  GAMMAD_RETURN_IF_ERROR(
      message.has_model()
          ? ReadModelInto(message, !arrays.empty(), std::move(kept), work)
          : ReadOperands(message, arrays, work));
  work.dtype = message.dtype() == v1::DTYPE_UNSPECIFIED
                   ? InfoOf(work.distribution).default_dtype()
                   : static_cast<Dtype>(message.dtype() - v1::DTYPE_F64);
  GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
  return work;
}

v1::Spec ToProto(const Work& work) {
  v1::Spec message;
  if (!work.model) {
    WriteOperands(work, message);
  } else if (TravelsWhole(*work.model)) {
    WriteModel(*work.model, true, *message.mutable_model());
  } else {
    message.mutable_model()->set_digest(work.model->digest.Get());
  }
  message.set_count(work.count);
  message.set_seed(work.seed);
  message.set_stream(work.stream);
  message.set_offset(work.offset);
  message.set_dtype(ToProto(work.dtype));
  message.set_log(work.log);
  if (work.component) message.set_component(*work.component);
  message.set_algorithm(kAlgorithmVersion);
  return message;
}

std::vector<NamedArray> ArraysIn(const v1::SampleEachRequest& message) {
  std::vector<NamedArray> arrays = {{{"shape", true}, message.shapes()},
                                    {{"scale", true}, message.scales()},
                                    {{"rate", true}, message.rates()}};
  for (const auto& entry : message.arrays())
    arrays.push_back({{entry.first, false}, entry.second});
  std::erase_if(arrays,
                [](const NamedArray& array) { return array.bytes.empty(); });
  return arrays;
}

std::vector<ArrayName> ArraysIn(const v1::RingSetup& message) {
  std::vector<ArrayName> names;
  if (message.shapes()) names.push_back({"shape", true});
  if (message.scales()) names.push_back({"scale", true});
  if (message.rates()) names.push_back({"rate", true});
  for (const std::string& name : message.arrays())
    names.push_back({name, false});
  return names;
}

Work WithoutBroadcasts(Work work, const v1::Spec& message) {
  for (const v1::BroadcastArray& array : message.broadcasts())
    work.operands[OperandNamed(work.distribution, array.name())] = {};
  return work;
}

void WriteArrayNames(const Work& work, v1::RingSetup& message) {
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (work.operands[k].is_array()) message.add_arrays(work.NameOf(k));
  }
}

}  // namespace gammad
