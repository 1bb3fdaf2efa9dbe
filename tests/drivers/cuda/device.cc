#include "tests/drivers/cuda/device.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/drivers/common/environment.h"

namespace gammad::drivers::cuda {
namespace {

std::atomic<int> device_count = 0;

struct Machine {
  std::array<Device, 2> devices = {Device(0), Device(1)};
  std::vector<Device*> visible =
      VisibleAmong({&devices.front(), &devices.back()});
};

const Machine& TheMachine() {
  static auto* const machine = new Machine;
  return *machine;
}

}  // namespace

std::vector<Device*> ListedIn(const char* variable,
                              const std::vector<Device*>& devices,
                              std::string (*uuid_text)(const Device&)) {
  const auto list = Variable(variable);
  if (!list) return devices;
  std::vector<Device*> listed;
  for (const absl::string_view entry : absl::StrSplit(*list, ',')) {
    std::vector<Device*> named;
    for (size_t i = 0; i < devices.size(); ++i) {
      if (entry == absl::StrCat(i) ||
          (!entry.empty() && absl::StartsWith(uuid_text(*devices[i]), entry)))
        named.push_back(devices[i]);
    }
    if (named.size() != 1 || std::ranges::count(listed, named[0]) != 0) break;
    listed.push_back(named[0]);
  }
  return listed;
}

CUuuid Device::uuid() const {
  // Bytes above 0x7f catch a caller that formats them as signed.
  CUuuid uuid;
  for (int i = 0; i < std::ssize(uuid.bytes); ++i) {
    uuid.bytes[i] = static_cast<char>(0xc0 + 0x10 * index() + i);
  }
  return uuid;
}

bool Initialize() {
  device_count = static_cast<int>(TheMachine().visible.size());
  return device_count != 0;
}

int DeviceCount() { return device_count; }

CUdevice OrdinalOf(const Device& device) {
  const std::vector<Device*>& visible = TheMachine().visible;
  return static_cast<CUdevice>(
      std::find(visible.begin(), visible.end(), &device) - visible.begin());
}

CUresult FindDevice(CUdevice ordinal, Device*& device) {
  if (DeviceCount() == 0) return CUDA_ERROR_NOT_INITIALIZED;
  if (ordinal < 0 || ordinal >= DeviceCount()) return CUDA_ERROR_INVALID_DEVICE;
  device = TheMachine().visible[ordinal];
  return CUDA_SUCCESS;
}

}  // namespace gammad::drivers::cuda
