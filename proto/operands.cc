#include "proto/operands.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/work/elements.h"

namespace gammad {
namespace {

using Each = v1::SampleEachRequest;
using Setup = v1::RingSetup;

// The fields for one of gamma's arrays.
struct GammaFields {
  absl::string_view name;
  const std::string& (Each::*bytes)() const;
  bool (Setup::*in_ring)() const;
};

const GammaFields kGammaFields[] = {{"shape", &Each::shapes, &Setup::shapes},
                                    {"scale", &Each::scales, &Setup::scales},
                                    {"rate", &Each::rates, &Setup::rates}};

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

}  // namespace

std::vector<NamedArray> ArraysIn(const v1::SampleEachRequest& message) {
  std::vector<NamedArray> arrays;
  for (const GammaFields& fields : kGammaFields)
    arrays.push_back({{fields.name, true}, (message.*fields.bytes)()});
  for (const auto& entry : message.arrays())
    arrays.push_back({{entry.first, false}, entry.second});
  std::erase_if(arrays,
                [](const NamedArray& array) { return array.bytes.empty(); });
  return arrays;
}

std::vector<ArrayName> ArraysIn(const v1::RingSetup& message) {
  std::vector<ArrayName> names;
  for (const GammaFields& fields : kGammaFields) {
    if ((message.*fields.in_ring)()) names.push_back({fields.name, true});
  }
  for (const std::string& name : message.arrays())
    names.push_back({name, false});
  return names;
}

absl::Status ReadOperands(const v1::Spec& message,
                          std::span<const ArrayName> arrays, Work& work) {
  const bool by_name = !message.distribution().empty();
  const bool has_shapes =
      std::ranges::count(arrays, "shape", &ArrayName::text) != 0;
  std::vector<NamedValue> values =
      GammaScalars(message, !by_name && !has_shapes);
  if ((by_name ? !values.empty() : !message.parameters().empty()) ||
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
  const bool has_row = message.row_size() != 0;
  if (has_row)
    values.push_back(
        {.name = InfoOf(work.distribution).slots[0].name, .is_array = true});
  GAMMAD_ASSIGN_OR_RETURN(work.operands, Bind(work.distribution, values));
  if (!has_row) return absl::OkStatus();
  if (InfoOf(work.distribution).kind != Kind::kRows ||
      std::cmp_not_equal(message.row_size(), work.width)) {
    return absl::InvalidArgumentError(
        absl::StrCat("row has ", message.row_size(),
                     " entries; it is for a distribution of rows, with a width "
                     "that says the same"));
  }
  return ShareRow({message.row().begin(), message.row().end()}, work);
}

void WriteOperands(const Work& work, v1::Spec& message) {
  const Operands& operands = work.operands;
  const DistributionInfo& info = InfoOf(work.distribution);
  message.set_distribution(info.name);
  for (size_t k = 0; k < info.parameters().size(); ++k) {
    if (operands[k].form == Operand::Form::kScalar)
      (*message.mutable_parameters())[work.NameOf(k)] = operands[k].scalar;
  }
  if (work.row) message.mutable_row()->Add(work.row->begin(), work.row->end());
}

void WriteArrayNames(const Work& work, v1::RingSetup& message) {
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (work.operands[k].is_array()) message.add_arrays(work.NameOf(k));
  }
}

std::string& ArrayField(const Work& work, size_t operand,
                        v1::SampleEachRequest& message) {
  return (*message.mutable_arrays())[work.NameOf(operand)];
}

}  // namespace gammad
