// Modules, build logs and kernels.
#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "tests/drivers/level_zero/api.h"
#include "tests/drivers/level_zero/module.h"

namespace gammad::drivers::level_zero {
namespace {

struct BuildLog {
  static constexpr char kName[] = "build log";

  std::string text;
};

using BuildLogs = Registry<ze_module_build_log_handle_t, const BuildLog>;

// A native binary is this and the SPIR-V, so it suits only one kind of device.
std::string BinaryHeader(const Device& device) {
  return absl::StrFormat("binary for %x:", device.id());
}

// Fills in the module's interface and program.
absl::Status Build(absl::string_view spirv, Module& module) {
  absl::StatusOr<Interface> interface = ReadInterface(spirv);
  if (!interface.ok()) return interface.status();
  const Faults faults = module.device->physical().CurrentFaults();
  if (interface->needs_f64 && faults.no_f64) {
    return absl::UnimplementedError("the device does not support f64");
  }
  if (interface->needs_bf16 && faults.no_bf16) {
    return absl::UnimplementedError("the device does not support bf16");
  }
  const absl::StatusOr<const Program*> program =
      Program::Get(spirv, interface->needs_bf16 && faults.bad_bf16
                              ? Bf16Rounding::kTruncate
                              : Bf16Rounding::kToNearestEven);
  if (!program.ok()) return program.status();
  module.interface = *std::move(interface);
  module.program = *program;
  module.spirv = std::string(spirv);
  return absl::OkStatus();
}

ze_result_t ModuleCreate(ze_context_handle_t context, ze_device_handle_t device,
                         const ze_module_desc_t* desc,
                         ze_module_handle_t* handle,
                         ze_module_build_log_handle_t* log) {
  CheckType(*desc, ZE_STRUCTURE_TYPE_MODULE_DESC);
  auto module = std::make_shared<Module>();
  module->context = Contexts::Instance().Get(context);
  module->device = module->context->DeviceOf(device);
  absl::string_view image(reinterpret_cast<const char*>(desc->pInputModule),
                          desc->inputSize);
  const bool compiles = desc->format == ZE_MODULE_FORMAT_IL_SPIRV;
  if (!compiles && !absl::ConsumePrefix(&image, BinaryHeader(*module->device)))
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  const absl::Status status = Build(image, *module);
  if (log != nullptr) {
    *log = BuildLogs::Instance().Add(
        std::make_shared<BuildLog>(BuildLog{std::string(status.message())}));
  }
  if (!status.ok()) return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  if (compiles) {
    module->device->physical().Count("compile", desc->inputSize,
                                     module->interface.kernels.begin()->first);
  }
  module->device->physical().Count("module", desc->inputSize);
  *handle = Modules::Instance().Add(std::move(module));
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetNativeBinary(ze_module_handle_t handle, size_t* size,
                            uint8_t* bytes) {
  const auto module = Modules::Instance().Get(handle);
  const std::string binary = BinaryHeader(*module->device) + module->spirv;
  if (bytes != nullptr) {
    // Intel's driver would write past the end.
    if (*size < binary.size()) Misuse("too little room for a native binary");
    std::copy(binary.begin(), binary.end(), bytes);
  }
  *size = binary.size();
  return ZE_RESULT_SUCCESS;
}

ze_result_t ModuleDestroy(ze_module_handle_t handle) {
  Modules::Instance().Destroy(handle);
  return ZE_RESULT_SUCCESS;
}

// The size counts the terminating null.
ze_result_t BuildLogGetString(ze_module_build_log_handle_t handle, size_t* size,
                              char* text) {
  const auto log = BuildLogs::Instance().Get(handle);
  if (text != nullptr) absl::SNPrintF(text, *size, "%s", log->text);
  *size = log->text.size() + 1;
  return ZE_RESULT_SUCCESS;
}

ze_result_t BuildLogDestroy(ze_module_build_log_handle_t handle) {
  BuildLogs::Instance().Destroy(handle);
  return ZE_RESULT_SUCCESS;
}

ze_result_t KernelCreate(ze_module_handle_t module_handle,
                         const ze_kernel_desc_t* desc,
                         ze_kernel_handle_t* handle) {
  CheckType(*desc, ZE_STRUCTURE_TYPE_KERNEL_DESC);
  auto module = Modules::Instance().Get(module_handle);
  if (!module->interface.kernels.contains(desc->pKernelName)) {
    return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  }
  *handle = Kernels::Instance().Add(
      std::make_shared<Kernel>(std::move(module), desc->pKernelName));
  return ZE_RESULT_SUCCESS;
}

ze_result_t KernelDestroy(ze_kernel_handle_t handle) {
  Kernels::Instance().Destroy(handle);
  return ZE_RESULT_SUCCESS;
}

ze_result_t SetGroupSize(ze_kernel_handle_t handle, uint32_t x, uint32_t y,
                         uint32_t z) {
  return Kernels::Instance().Get(handle)->SetGroupSize({x, y, z});
}

ze_result_t SetArgumentValue(ze_kernel_handle_t handle, uint32_t index,
                             size_t size, const void* value) {
  return Kernels::Instance().Get(handle)->SetArgument(index, size, value);
}

ze_result_t KernelGetProperties(ze_kernel_handle_t handle,
                                ze_kernel_properties_t* properties) {
  const auto kernel = Kernels::Instance().Get(handle);
  const Signature& signature = kernel->signature();
  const Dimensions size = signature.required_group_size.value_or(Dimensions{});
  ClearResult(*properties, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  properties->numKernelArgs =
      static_cast<uint32_t>(signature.parameters.size());
  properties->requiredGroupSizeX = size[0];
  properties->requiredGroupSizeY = size[1];
  properties->requiredGroupSizeZ = size[2];
  properties->maxSubgroupSize = kSubGroupSize;
  properties->maxNumSubgroups = kMaxGroupSize / kSubGroupSize;
  return ZE_RESULT_SUCCESS;
}

}  // namespace

void Populate(ze_module_dditable_t& table) {
  table.pfnCreate = ModuleCreate;
  table.pfnDestroy = ModuleDestroy;
  table.pfnGetNativeBinary = GetNativeBinary;
}

void Populate(ze_module_build_log_dditable_t& table) {
  table.pfnGetString = BuildLogGetString;
  table.pfnDestroy = BuildLogDestroy;
}

void Populate(ze_kernel_dditable_t& table) {
  table.pfnCreate = KernelCreate;
  table.pfnDestroy = KernelDestroy;
  table.pfnSetGroupSize = SetGroupSize;
  table.pfnSetArgumentValue = SetArgumentValue;
  table.pfnGetProperties = KernelGetProperties;
}

}  // namespace gammad::drivers::level_zero
