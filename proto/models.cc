#include "proto/models.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "common/text.h"

namespace gammad {

void WriteModel(const model::Program& program, bool values,
                v1::Model& message) {
  message.set_text(program.text);
  for (const auto& [name, datum] : program.data) {
    if (datum.values == nullptr) {
      (*message.mutable_numbers())[name] = datum.number;
      continue;
    }
    v1::ModelArray& array = (*message.mutable_arrays())[name];
    array.mutable_dimensions()->Add(datum.dimensions.begin(),
                                    datum.dimensions.end());
    if (values)
      array.mutable_values()->Add(datum.values->begin(), datum.values->end());
  }
}

absl::StatusOr<ArrivingModel> ArrivingModel::From(const v1::Model& head) {
  GAMMAD_RETURN_IF_ERROR(model::CheckTextSize(head.text().size()));
  ArrivingModel arriving;
  arriving.text_ = head.text();
  for (const auto& entry : head.numbers())
    arriving.data_[entry.first] = {entry.second};
  for (const auto& entry : head.arrays()) {
    const auto& given = entry.second.dimensions();
    std::vector<int64_t> dimensions(given.begin(), given.end());
    if (given.empty()) dimensions = {entry.second.values_size()};
    GAMMAD_ASSIGN_OR_RETURN(
        model::Datum datum,
        model::ArrayOf(entry.first, dimensions, arriving.total_));
    if (!arriving.data_.emplace(entry.first, std::move(datum)).second)
      return absl::InvalidArgumentError(
          absl::StrCat("the model's data has ", Quoted(entry.first),
                       " as a number and an array"));
  }
  for (auto& [name, datum] : arriving.data_) {
    if (datum.dimensions.empty()) continue;
    arriving.arrays_.push_back(
        {std::make_shared<std::vector<double>>(), datum.size()});
    datum.values = arriving.arrays_.back().values;
  }
  return arriving;
}

absl::Status ArrivingModel::Add(std::span<const double> values) {
  if (values.size() > total_ - received_)
    return absl::InvalidArgumentError(
        "the model's arrays have more values than their dimensions hold");
  received_ += values.size();
  while (!values.empty()) {
    auto& [array, size] = arrays_[next_];
    const size_t taken = std::min(values.size(), size - array->size());
    array->reserve(size);
    array->insert(array->end(), values.data(), values.data() + taken);
    values = values.subspan(taken);
    if (array->size() == size) ++next_;
  }
  return absl::OkStatus();
}

absl::StatusOr<model::SharedProgram> ArrivingModel::Compile() && {
  arrays_.clear();
  return model::Compile(std::move(text_), std::move(data_));
}

absl::StatusOr<model::SharedProgram> ReadModel(const v1::Model& message) {
  GAMMAD_ASSIGN_OR_RETURN(ArrivingModel arriving, ArrivingModel::From(message));
  for (const auto& [name, datum] : arriving.data()) {
    if (datum.dimensions.empty()) continue;
    const auto& values = message.arrays().at(name).values();
    if (std::cmp_not_equal(values.size(), datum.size()))
      return absl::InvalidArgumentError(
          absl::StrCat("the array ", Quoted(name), " has ", values.size(),
                       " values, but its dimensions hold ", datum.size()));
    GAMMAD_RETURN_IF_ERROR(arriving.Add({values.data(), datum.size()}));
  }
  return std::move(arriving).Compile();
}

}  // namespace gammad
