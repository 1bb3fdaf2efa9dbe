#ifndef GAMMAD_CLIENT_PYTHON_TENSORS_H_
#define GAMMAD_CLIENT_PYTHON_TENSORS_H_

#include "client/python/arguments.h"

namespace gammad::python {

// Of a PyTorch tensor. It throws unless that holds its values on the CPU.
inline View ViewOfTensor(nb::handle tensor) {
  static nb::handle to_dlpack;  // It is never freed.
  if (!to_dlpack)
    to_dlpack =
        nb::object(nb::module_::import_("torch.utils.dlpack").attr("to_dlpack"))
            .release();
  View view = ViewOf(nb::cast<nb::ndarray<nb::ro>>(to_dlpack(tensor), false));
  if (view.device_type != nb::device::cpu::value)
    throw std::invalid_argument("a tensor is not on the CPU");
  return view;
}

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_TENSORS_H_
