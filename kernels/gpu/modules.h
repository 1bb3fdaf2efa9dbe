// The GPU kernels as the host sees them: their modules, which are embedded in
// the program, and the groups to launch them in.
#ifndef GAMMAD_KERNELS_GPU_MODULES_H_
#define GAMMAD_KERNELS_GPU_MODULES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/distributions/table.h"

namespace gammad {

// Each name but "tally" is also that of a file in entry/. README.md says
// which distributions have which.
enum class Operation {
  kFill,
  kEachFill,
  kHistogram,
  kMoments,
  kLoadedFill,
  kStridedFill,
  kRowsFill,
  kListedFill,
  kTally,
  kStored,
  kColumns
};
inline constexpr std::array kOperationNames = {
    "fill",        "each_fill",    "histogram", "moments",
    "loaded_fill", "strided_fill", "rows_fill", "listed_fill",
    "tally",       "stored",       "columns"};
// Those that a Queue has, for every distribution.
inline constexpr std::array kOperations = {
    Operation::kFill, Operation::kEachFill, Operation::kHistogram,
    Operation::kMoments, Operation::kTally};

// What is compiled, loaded and checked as one.
struct Module {
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the implied `< 0`.
  auto operator<=>(const Module&) const = default;

  DistributionNumber distribution;
  Operation operation;
};

// Those that a Queue has for one row of the table.
std::vector<Module> ModulesOf(DistributionNumber distribution);

// The kernel for rows takes lists itself, and a function's values have no
// indices.
inline bool HasListedFill(DistributionNumber distribution) {
  return InfoOf(distribution).kind < Kind::kRows;
}

// The operation that writes a job's samples out.
inline Operation FillOperationOf(const KernelJob& job) {
  return job.arrays == 0 ? Operation::kFill : Operation::kEachFill;
}

// gpu/README.md gives their arguments.
enum class Kernel {
  kFill,
  kEachFill,
  kHistogram,
  kReduce,
  kLoadedFill,
  kStridedFill,
  kRowsFill,
  kListedFill,
  kTally,
  kListSlots,
  kStoredHistogram,
  kStoredReduce,
  kNextReplay,
  kMerge,
  kSteps,
  kStoredFill
};
inline constexpr std::array kKernelNames = {"gammad_fill",
                                            "gammad_each_fill",
                                            "gammad_histogram",
                                            "gammad_reduce",
                                            "gammad_loaded_fill",
                                            "gammad_strided_fill",
                                            "gammad_rows_fill",
                                            "gammad_listed_fill",
                                            "gammad_tally",
                                            "gammad_list_slots",
                                            "gammad_stored_histogram",
                                            "gammad_stored_reduce",
                                            "gammad_next_replay",
                                            "gammad_merge",
                                            "gammad_steps",
                                            "gammad_stored_fill"};

inline const char* NameOf(Kernel kernel) {
  return kKernelNames.at(static_cast<size_t>(kernel));
}

// One distribution's kernel.
struct KernelId {
  static constexpr size_t kCount = kTable.size() * kKernelNames.size();

  // A number of its own, below kCount.
  size_t index() const {
    return distribution * kKernelNames.size() + static_cast<size_t>(kernel);
  }

  DistributionNumber distribution;
  Kernel kernel;
};

// Kernels that make no samples are built once, among gamma's.
inline Module ModuleOf(KernelId id) {
  if (id.kernel == Kernel::kMerge) return {kGamma, Operation::kMoments};
  if (id.kernel >= Kernel::kSteps) return {kGamma, Operation::kColumns};
  if (id.kernel >= Kernel::kTally) return {kGamma, Operation::kStored};
  return {id.distribution, static_cast<Operation>(id.kernel)};
}

// The one that fills on a caller's stream. `varies` says that the operands
// differ between samples.
inline Module InStreamModule(DistributionNumber distribution, bool varies) {
  const DistributionInfo& info = InfoOf(distribution);
  if (info.has_rows()) return {distribution, Operation::kRowsFill};
  return {distribution, varies || info.kind == Kind::kFunction
                            ? Operation::kStridedFill
                            : Operation::kLoadedFill};
}

// The same for samples that are not one range of one sequence.
inline Module ScatteredModule(DistributionNumber distribution) {
  return {distribution, InfoOf(distribution).has_rows()
                            ? Operation::kRowsFill
                            : Operation::kListedFill};
}

// The kernel of a module that makes its samples.
inline KernelId SamplerOf(Module module) {
  return {module.distribution, static_cast<Kernel>(module.operation)};
}

// Who rounds to f16 and bf16: the device's own instructions, or the kernel.
// Gamma's first four modules are built both ways, and the others only in
// software.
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
// Its names end in an architecture, as ".gfx90a". Empty if there is none.
std::span<const uint8_t> PackedCodeObject(std::string_view name);

// The image in one of those.
std::vector<uint8_t> Unpack(std::span<const uint8_t> packed);

// One group of a launch.
struct Group {
  uint32_t threads;
  // How many samples it takes at a time. Some kernels make none.
  uint32_t samples;
  // For CUDA: its local memory, and how many a multiprocessor is to run at
  // once.
  uint32_t local_bytes = 0;
  uint32_t per_multiprocessor = 0;
};

Group SpirvGroup(Kernel kernel);
Group HipGroup(Kernel kernel);

// For a device that gives a group up to `most_local_bytes`.
Group CudaGroup(Kernel kernel, Conversions conversions,
                uint32_t most_local_bytes);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_GPU_MODULES_H_
