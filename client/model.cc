#include "gammad/model.h"

#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "model/faults.h"
#include "model/program.h"

namespace gammad {
namespace {

// In C's order. It has at most two dimensions.
Table CopyOf(const Array& array, uint64_t count) {
  const int64_t size = SizeOf(array.dtype);
  const int64_t columns =
      array.dimensions.empty() ? 1 : array.dimensions.back();
  const bool dense = array.strides.empty();
  const int64_t step = dense ? size : array.strides.back();
  const int64_t row_step = dense ? size * columns : array.strides.front();
  auto values = std::make_shared<std::vector<double>>();
  values->reserve(count);
  for (const auto* row = static_cast<const std::byte*>(array.data);
       values->size() < count; row += row_step) {
    if (array.dtype == Dtype::kF64 && step == size) {
      values->resize(values->size() + columns);
      std::memcpy(&values->end()[-columns], row, columns * size);
      continue;
    }
    for (int64_t i = 0; i < columns; ++i)
      values->push_back(Widen(array.dtype, row + i * step, 0));
  }
  return values;
}

absl::StatusOr<model::Data> DataOf(const std::vector<Argument>& given) {
  model::Data data;
  uint64_t total = 0;
  for (const auto& [name, value, array, column] : given) {
    const auto refuse = [&name = name](const char* why) {
      return absl::InvalidArgumentError(
          absl::StrCat("the model's datum ", Quoted(name), why));
    };
    if (column) return refuse(" is a Column; give an Array");
    if (data.contains(name)) return refuse(" is given twice");
    model::Datum& datum = data[name] = {value};
    if (!array) continue;
    if (!array->strides.empty() &&
        array->strides.size() != array->dimensions.size())
      return refuse(" must have a stride for each dimension, or none");
    if (!array->dimensions.empty()) {
      GAMMAD_ASSIGN_OR_RETURN(datum,
                              model::ArrayOf(name, array->dimensions, total));
    }
    if (array->data == nullptr && datum.size() != 0) return refuse(" is null");
    datum.values = CopyOf(*array, datum.size());
    if (array->dimensions.empty()) datum = {datum.values->front()};
  }
  return data;
}

}  // namespace

absl::StatusOr<Model> Model::Create(std::string text,
                                    const std::vector<Argument>& data) {
  GAMMAD_ASSIGN_OR_RETURN(model::Data copied, DataOf(data));
  GAMMAD_ASSIGN_OR_RETURN(auto program,
                          model::Compile(std::move(text), std::move(copied)));
  return Model(std::move(program));
}

absl::StatusOr<Model> Model::WithData(const std::vector<Argument>& data) const {
  std::vector<absl::string_view> names;
  for (const auto& entry : program_->data) names.emplace_back(entry.first);
  for (const Argument& argument : data) {
    if (program_->data.contains(argument.name)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the model has no datum ", Quoted(argument.name),
                     model::LikelySpelling(argument.name, names)));
  }
  GAMMAD_ASSIGN_OR_RETURN(model::Data all, DataOf(data));
  all.insert(program_->data.begin(), program_->data.end());
  GAMMAD_ASSIGN_OR_RETURN(auto program, model::Compile(text(), std::move(all)));
  return Model(std::move(program));
}

const std::string& Model::text() const { return program_->text; }

const std::vector<std::string>& Model::results() const {
  return program_->results;
}

}  // namespace gammad
