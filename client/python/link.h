#ifndef GAMMAD_CLIENT_PYTHON_LINK_H_
#define GAMMAD_CLIENT_PYTHON_LINK_H_

#include "client/daemons/calls.h"
#include "client/python/request.h"

namespace gammad::python {

// What a Python client shares with its generators: a connection, which is made
// at first need, and each thread's latest seed. It needs Python's lock.
class Link {
 public:
  // opener() gives a Client. warn(addresses) hears that none of the daemons
  // which were named serves.
  Link(nb::object opener, nb::object warn);

  // The Client, which the caller keeps while it uses it.
  nb::object Connected();
  void Close();

  void WarnOfFallback();

  // For work that the caller has asked of this process.
  void StayHere(bool names_devices) const;

  // Whether a daemon should make these samples. If not, this process does.
  bool WantsADaemon(const CallRequest& request);
  void FillFromADaemon(CallRequest& request, void* out);

  nb::object last_seed() const;
  void set_last_seed(uint64_t seed);

 private:
  nb::object opener_;  // Null once it is closed.
  nb::object warn_;    // Null once it has been called.
  nb::object connected_;
  const Client* client_ = nullptr;  // That object's.
  std::optional<DaemonCalls> on_any_device_;
  nb::object per_thread_;
  // What per_thread_ was last told, and by which thread.
  std::optional<std::pair<uint64_t, uint64_t>> told_;
};

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_LINK_H_
