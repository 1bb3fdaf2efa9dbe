#include "tests/drivers/cuda/device.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/drivers/common/environment.h"

namespace gammad::drivers::cuda {
namespace {

std::atomic<int> device_count = 0;

// As nvidia-smi prints it.
std::string UuidText(const Device& device) {
  const CUuuid uuid = device.uuid();
  std::string text = absl::BytesToHexString({uuid.bytes, sizeof(uuid.bytes)});
  for (const int at : {20, 16, 12, 8}) text.insert(at, "-");
  return "GPU-" + text;
}

struct Machine {
  // An entry that names no device, or more than one, ends the list.
  Machine() {
    const std::string list = Variable("CUDA_VISIBLE_DEVICES").value_or("0,1");
    for (const absl::string_view entry : absl::StrSplit(list, ',')) {
      const auto named = [entry](const Device& device) {
        return entry == absl::StrCat(device.index()) ||
               absl::StartsWith(UuidText(device), entry);
      };
      if (std::count_if(devices.begin(), devices.end(), named) != 1) break;
      Device* const device =
          std::find_if(devices.begin(), devices.end(), named);
      if (std::count(visible.begin(), visible.end(), device) != 0) break;
      visible.push_back(device);
    }
  }

  std::array<Device, 2> devices = {Device(0), Device(1)};
  std::vector<Device*> visible;
};

const Machine& TheMachine() {
  static auto* const machine = new Machine;
  return *machine;
}

}  // namespace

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
