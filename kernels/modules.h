// The GPU kernels as the host sees them: their modules, which are embedded in
// the program, and the groups to launch them in.
#ifndef GAMMAD_KERNELS_MODULES_H_
#define GAMMAD_KERNELS_MODULES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gammad {

// What is compiled, loaded and checked as one. Each name is also that of a
// source file in cuda/ and in spirv/.
enum class Module { kFill, kEachFill, kHistogram, kMoments };
inline constexpr std::array kModuleNames = {"fill", "each_fill", "histogram",
                                            "moments"};
inline constexpr std::array kModules = {Module::kFill, Module::kEachFill,
                                        Module::kHistogram, Module::kMoments};

inline const char* NameOf(Module module) {
  return kModuleNames.at(static_cast<size_t>(module));
}

// gpu/README.md gives their arguments.
enum class Kernel { kFill, kEachFill, kHistogram, kReduce, kMerge };
inline constexpr std::array kKernelNames = {"gammad_fill", "gammad_each_fill",
                                            "gammad_histogram", "gammad_reduce",
                                            "gammad_merge"};

inline const char* NameOf(Kernel kernel) {
  return kKernelNames.at(static_cast<size_t>(kernel));
}

inline Module ModuleOf(Kernel kernel) {
  return kernel == Kernel::kMerge ? Module::kMoments
                                  : static_cast<Module>(kernel);
}

// The kernel of a module that makes its samples.
inline Kernel SamplerOf(Module module) { return static_cast<Kernel>(module); }

// Who rounds to f16 and bf16: the device's own instructions, or the kernel.
// Each module is built both ways.
enum class Conversions { kNative, kSoftware };

inline const char* NameOf(Conversions conversions) {
  return conversions == Conversions::kNative ? "native" : "software";
}

// Such as "fill.native".
inline std::string ImageName(Module module, Conversions conversions) {
  return std::string(NameOf(module)) + "." + NameOf(conversions);
}

// The image of that name. cmake/Embed.cmake defines these functions for the
// backends that the build includes.
std::span<const uint8_t> SpirvImage(std::string_view name);
std::span<const uint8_t> FatbinImage(std::string_view name);

// One group of a launch.
struct Group {
  uint32_t threads;
  // How many samples it takes at a time. The merge kernel makes none.
  uint32_t samples;
  // For CUDA: its local memory, and how many a multiprocessor is to run at
  // once.
  uint32_t local_bytes = 0;
  uint32_t per_multiprocessor = 0;
};

Group SpirvGroup(Kernel kernel);

// For a device that gives a group up to `most_local_bytes`.
Group CudaGroup(Kernel kernel, Conversions conversions,
                uint32_t most_local_bytes);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_MODULES_H_
