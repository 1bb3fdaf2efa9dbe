// gammad._core: the C++ library, for the Python package. _core.pyi has its
// types.

#include "client/python/binding.h"

namespace gammad::python {
namespace {

void Define(nb::module_& module) {
  // A client may well live until the interpreter ends.
  nb::set_leak_warnings(false);
  const nb::exception<ServiceError> service_error(module, "ServiceError",
                                                  PyExc_RuntimeError);
  const nb::exception<DataLossError> data_loss_error(module, "DataLossError",
                                                     service_error);
  module.attr("version") = GAMMAD_VERSION;
  DefineArguments(module);
  DefineAudit(module);
  DefineBitGenerator(module);
  DefineClient(module);
  DefineDraw(module);
  DefineLaunch(module);
  DefineLink(module);
  DefineModel(module);
  DefineNative(module);
  DefinePullback(module);
  DefineRequest(module);
  DefineRng(module);
  DefineSummaries(module);
  DefineWorkers(module);
  DefineXla(module);
}

}  // namespace
}  // namespace gammad::python

// Both findings are in the macro itself.
// NOLINTNEXTLINE(bugprone-reserved-identifier,performance-unnecessary-value-param)
NB_MODULE(_core, module) { gammad::python::Define(module); }
