#ifndef GAMMAD_CLIENT_PYTHON_WORKERS_H_
#define GAMMAD_CLIENT_PYTHON_WORKERS_H_

#include "client/python/binding.h"
#include "client/summaries/summaries.h"

namespace gammad::python {

// `ask` is a Pieces of _workers.py. The venue needs Python's lock, and throws
// what a worker raises.
Venue OnWorkers(nb::handle ask);

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_WORKERS_H_
