// Which devices CUDA_VISIBLE_DEVICES shows.
#include "absl/strings/escaping.h"
#include "tests/drivers/cuda/device.h"

namespace gammad::drivers::cuda {
namespace {

// As nvidia-smi prints it.
std::string UuidText(const Device& device) {
  const CUuuid uuid = device.uuid();
  std::string text = absl::BytesToHexString({uuid.bytes, sizeof(uuid.bytes)});
  for (const int at : {20, 16, 12, 8}) text.insert(at, "-");
  return "GPU-" + text;
}

}  // namespace

const char* BackendName() { return "cuda"; }

std::vector<Device*> VisibleAmong(const std::vector<Device*>& all) {
  return ListedIn("CUDA_VISIBLE_DEVICES", all, UuidText);
}

}  // namespace gammad::drivers::cuda
