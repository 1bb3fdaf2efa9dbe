#include "client/python/link.h"

#include "common/status_macros.h"

namespace gammad::python {

Link::Link(nb::object opener, nb::object warn)
    : opener_(std::move(opener)),
      warn_(std::move(warn)),
      per_thread_(nb::module_::import_("threading").attr("local")()) {}

nb::object Link::Connected() {
  if (!opener_) throw std::invalid_argument("the client is closed");
  if (connected_) return connected_;
  // Other threads run meanwhile, and may close it.
  nb::object connected = nb::object(opener_)();
  if (opener_) {
    client_ = &nb::cast<const Client&>(connected);
    on_any_device_.emplace(*client_, std::vector<std::string>());
    connected_ = connected;
  }
  return connected;
}

void Link::Close() {
  client_ = nullptr;
  on_any_device_.reset();
  const nb::object last[] = {std::move(opener_), std::move(connected_)};
}

void Link::WarnOfFallback() {
  if (client_ == nullptr || !warn_) return;
  const std::string addresses = client_->FellBackFrom();
  if (addresses.empty()) return;
  const nb::object warn = warn_;
  warn(addresses);
  warn_.reset();
}

void Link::StayHere(bool names_devices) const {
  if (names_devices)
    throw nb::type_error(
        "devices are a daemon's, but this call runs in this process");
  if (client_ != nullptr) Raise(DaemonCalls::HearOfLosses(*client_));
}

bool Link::WantsADaemon(const CallRequest& request) {
  while (client_ == nullptr) Connected();
  if (!request.devices.empty() ||
      !on_any_device_->FillsInProcess(request.work()))
    return true;
  StayHere(false);
  return false;
}

void Link::FillFromADaemon(CallRequest& request, void* out) {
  const nb::object connected = Connected();
  Raise(ShareEqualRows(request.strided));
  Call(nb::cast<const Client&>(connected),
       [&](const Client& with) -> absl::StatusOr<bool> {
         GAMMAD_RETURN_IF_ERROR(
             DaemonCalls(with, request.devices).Fill({request.strided}, out));
         return true;
       });
}

nb::object Link::last_seed() const {
  return nb::getattr(per_thread_, "seed", nb::none());
}

void Link::set_last_seed(uint64_t seed) {
  const std::pair news(seed, PyThreadState_GetID(PyThreadState_Get()));
  if (told_ == news) return;
  per_thread_.attr("seed") = seed;
  told_ = news;
}

void DefineLink(nb::module_& module) {
  nb::class_<Link>(module, "Link")
      .def(nb::init<nb::object, nb::object>())
      .def("connected", &Link::Connected)
      .def("close", &Link::Close)
      .def("warn_of_fallback", &Link::WarnOfFallback)
      .def("stay_here", &Link::StayHere)
      .def_prop_rw("last_seed", &Link::last_seed, &Link::set_last_seed);
}

}  // namespace gammad::python
