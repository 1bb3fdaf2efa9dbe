#include "engine/level_zero/ze_module.h"

#include <span>

#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "kernels/gpu/modules.h"

namespace gammad::ze {
namespace {

std::string LogText(const Api& api, ze_module_build_log_handle_t log) {
  size_t size = 0;
  if (log == nullptr ||
      api.zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS) {
    return "";
  }
  std::string text(size + 1, '\0');
  api.zeModuleBuildLogGetString(log, &size, text.data());
  text.resize(text.find('\0'));
  return text;
}

absl::StatusOr<Owned<ze_module_handle_t>> CreateModule(
    const Tile& tile, ze_context_handle_t context, ze_module_format_t format,
    std::span<const uint8_t> image) {
  const Api& api = *tile.api;
  auto desc = Tagged<ze_module_desc_t>(ZE_STRUCTURE_TYPE_MODULE_DESC);
  desc.format = format;
  desc.inputSize = image.size();
  desc.pInputModule = image.data();
  // The module itself forbids contraction, and no flag may relax the rest.
  desc.pBuildFlags = "";
  ze_module_handle_t built = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  const absl::Status status =
      GAMMAD_ZE(api, zeModuleCreate, context, tile.device, &desc, &built, &log);
  const Owned<ze_module_build_log_handle_t> owned_log(
      log, {api.zeModuleBuildLogDestroy});
  if (!status.ok()) {
    return absl::Status(status.code(), absl::StrCat(status.message(), ": ",
                                                    Quoted(LogText(api, log))));
  }
  return Owned<ze_module_handle_t>(built, {api.zeModuleDestroy});
}

absl::StatusOr<Binary> BinaryOf(const Api& api, ze_module_handle_t module) {
  size_t size = 0;
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_ZE(api, zeModuleGetNativeBinary, module, &size, nullptr));
  Binary binary(size);
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_ZE(api, zeModuleGetNativeBinary, module, &size, binary.data()));
  return binary;
}

}  // namespace

absl::StatusOr<Owned<ze_module_handle_t>> LoadModule(
    const Tile& tile, ze_context_handle_t context, const std::string& name) {
  absl::StatusOr<Owned<ze_module_handle_t>> module;
  GAMMAD_RETURN_IF_ERROR(tile.binaries->LoadOrCompile(
      absl::StrCat(tile.kind, " ", name),
      [&](const Binary& binary) {
        module = CreateModule(tile, context, ZE_MODULE_FORMAT_NATIVE, binary);
        return module.status();
      },
      [&]() -> absl::StatusOr<Binary> {
        module = CreateModule(tile, context, ZE_MODULE_FORMAT_IL_SPIRV,
                              Unpack(PackedSpirv(name)));
        if (!module.ok()) return module.status();
        // The other tiles refuse an empty binary, and compile for themselves.
        return BinaryOf(*tile.api, module->get()).value_or(Binary());
      }));
  return module;
}

}  // namespace gammad::ze
