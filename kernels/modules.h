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
#include <vector>

#include "kernels/distributions/table.h"

namespace gammad {

// Each name is also that of a source file in cuda/ and in spirv/.
enum class Operation {
  kFill,
  kEachFill,
  kHistogram,
  kMoments,
  kLoadedFill,
  kStridedFill
};
inline constexpr std::array kOperationNames = {
    "fill", "each_fill", "histogram", "moments", "loaded_fill", "strided_fill"};
// Those that a Queue has. The other two run on a caller's own stream.
inline constexpr std::array kOperations = {
    Operation::kFill, Operation::kEachFill, Operation::kHistogram,
    Operation::kMoments};

// What is compiled, loaded and checked as one.
struct Module {
  auto operator<=>(const Module&) const = default;

  DistributionNumber distribution;
  Operation operation;
};

// Those of every distribution.
std::vector<Module> AllModules();

// The operation that writes a job's samples out.
inline Operation FillOperationOf(const KernelJob& job) {
  return job.arrays == 0 ? Operation::kFill : Operation::kEachFill;
}

// Each distribution has these. gpu/README.md gives their arguments.
enum class Kernel {
  kFill,
  kEachFill,
  kHistogram,
  kReduce,
  kLoadedFill,
  kStridedFill,
  kMerge
};
inline constexpr std::array kKernelNames = {
    "gammad_fill",   "gammad_each_fill",   "gammad_histogram",
    "gammad_reduce", "gammad_loaded_fill", "gammad_strided_fill",
    "gammad_merge"};

inline const char* NameOf(Kernel kernel) {
  return kKernelNames.at(static_cast<size_t>(kernel));
}

// One distribution's kernel.
struct KernelId {
  static constexpr size_t kCount = kDistributions.size() * kKernelNames.size();

  // A number of its own, below kCount.
  size_t index() const {
    return distribution * kKernelNames.size() + static_cast<size_t>(kernel);
  }

  DistributionNumber distribution;
  Kernel kernel;
};

inline Module ModuleOf(KernelId id) {
  return {id.distribution, id.kernel == Kernel::kMerge
                               ? Operation::kMoments
                               : static_cast<Operation>(id.kernel)};
}

// The kernel of a module that makes its samples.
inline KernelId SamplerOf(Module module) {
  return {module.distribution, static_cast<Kernel>(module.operation)};
}

// Who rounds to f16 and bf16: the device's own instructions, or the kernel.
// A Queue's modules are built both ways, and the others only in software.
enum class Conversions { kNative, kSoftware };

inline const char* NameOf(Conversions conversions) {
  return conversions == Conversions::kNative ? "native" : "software";
}

// Such as "gamma.fill.native".
std::string ImageName(Module module, Conversions conversions);

// The gzip of the image of that name. cmake/Embed.cmake defines these functions
// for the backends that the build includes.
std::span<const uint8_t> PackedSpirv(std::string_view name);
std::span<const uint8_t> PackedFatbin(std::string_view name);

// The image in one of those.
std::vector<uint8_t> Unpack(std::span<const uint8_t> packed);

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
