// The one way from a caller's arguments to work for the library.
#ifndef GAMMAD_CLIENT_PYTHON_REQUEST_H_
#define GAMMAD_CLIENT_PYTHON_REQUEST_H_

#include "client/python/arguments.h"
#include "client/resolve.h"

namespace gammad::python {

// The options that say which samples to make, and on which of a daemon's
// devices.
constexpr SlotSet kOfAClient = SetOf(kSeed, kStream, kOffset, kDevices);
// Those that keep a call in this process.
constexpr SlotSet kInProcess =
    SetOf(kDevice, kQueue, kChecked, kDeviceSeed, kDeviceOffset, kFloor);
constexpr SlotSet kOfAnyDraw = SetOf(kSize, kDtype, kLog, kComponent);
constexpr SlotSet kOfAFunction =
    SetOf(kDtype, kLog, kOut, kDevice, kQueue, kChecked);

// Everything about a call but where it runs, checked as far as that can be done
// without the elements of its arrays.
class CallRequest {
 public:
  // Of a draw or a function, whose options are among `allowed`. If those have
  // kSeed, a missing seed is drawn. `arrays` is null for NumPy's arrays, and
  // else the call's Arrays of _in_process.py.
  CallRequest(const Arguments& arguments, SlotSet allowed,
              nb::handle arrays = {})
      : CallRequest(arguments, allowed, arrays, /*summary=*/false) {}

  // It takes one value, or one row, of each parameter.
  static CallRequest OfSummary(const Arguments& arguments, SlotSet allowed) {
    return {arguments, allowed, {}, /*summary=*/true};
  }

  const Work& work() const { return strided.work; }
  void Place(const Position& at) { PlaceAt(at, strided.work); }

  StridedWork strided;
  Dimensions dimensions;  // Of the result, so with those of a whole row.
  nb::handle numpy_dtype;
  std::vector<std::string> devices;

 private:
  CallRequest(const Arguments& arguments, SlotSet allowed, nb::handle arrays,
              bool summary);

  void ReadOptions(const Arguments& arguments, SlotSet allowed);
  // Leaves the dimensions that the parameters have together.
  ArrayRefs ReadParameters(const Arguments& arguments, nb::handle arrays,
                           bool summary);
  void ReadDimensions(const Arguments& arguments, bool summary);
  void ReadAt(const Arguments& arguments, nb::handle arrays);

  std::array<nb::object, kMostOperands> owners_;
  nb::object indices_;
};

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_REQUEST_H_
