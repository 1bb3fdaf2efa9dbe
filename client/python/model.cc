// Models.

#include "gammad/model.h"

#include "client/python/arguments.h"
#include "model/program.h"

namespace gammad::python {
namespace {

// Returns use(the data as arguments).
template <typename Use>
Model WithArguments(const nb::dict& data, Use use) {
  std::vector<Reading> readings;
  std::vector<Argument> arguments;
  for (const auto& [key, value] : data) {
    const auto name = nb::cast<std::string>(key);
    const Reading& reading =
        readings.emplace_back(ReadOnHost(name.c_str(), value));
    if (!reading.array) {
      arguments.emplace_back(name, reading.number);
      continue;
    }
    const auto& [values, dtype, dimensions, strides] = *reading.array;
    arguments.emplace_back(name, Array{values,
                                       dtype,
                                       {dimensions.begin(), dimensions.end()},
                                       {strides.begin(), strides.end()}});
  }
  return Unwrap(use(arguments));
}

// Each array is its bytes and its dimensions.
nb::dict DataOf(const Model& model) {
  nb::dict data;
  for (const auto& [name, datum] : model.Result("").model->data) {
    data[name.c_str()] = datum.values
                             ? nb::object(nb::make_tuple(
                                   nb::bytes(datum.values->data(),
                                             datum.size() * sizeof(double)),
                                   datum.dimensions))
                             : nb::float_(datum.number);
  }
  return data;
}

}  // namespace

void DefineModel(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("with_data",
           [](const Model& model, const nb::dict& data) {
             return WithArguments(data, [&](const auto& given) {
               return model.WithData(given);
             });
           })
      .def("data", DataOf)
      .def_prop_ro("text", &Model::text)
      .def_prop_ro("results", &Model::results);
  module.def("model", [](const std::string& text, const nb::dict& data) {
    return WithArguments(
        data, [&](const auto& given) { return Model::Create(text, given); });
  });
}

}  // namespace gammad::python
