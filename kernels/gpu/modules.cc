#include "kernels/gpu/modules.h"

#include <zlib.h>

#include <cstring>

#include "kernels/gpu/geometry.h"

namespace gammad {
namespace {

template <typename G>
Group GroupOf(uint32_t local_bytes = 0, uint32_t per_multiprocessor = 0) {
  return {G::kThreads, G::kWarps * G::kUnit, local_bytes, per_multiprocessor};
}

// Each warp has a block, so the warps are as many as the memory holds.
Group CudaReduceGroup(uint32_t most_local_bytes) {
  using G = cuda::ReduceGeometry;
  uint32_t warps = G::kWarps;
  uint32_t bytes = sizeof(cuda::ReduceSpace);
  for (; warps > 1 && bytes > most_local_bytes; --warps)
    bytes -= sizeof(BlockSpace<G>);
  return {warps * G::kLanes, warps * kBlockSize, bytes, cuda::kReduceGroups};
}

}  // namespace

std::vector<Module> ModulesOf(DistributionNumber distribution) {
  std::vector<Module> modules;
  for (const Operation operation : kOperations) {
    if (InfoOf(distribution).kind != Kind::kFunction ||
        operation <= Operation::kEachFill)
      modules.push_back({distribution, operation});
  }
  return modules;
}

std::string ImageName(Module module, Conversions conversions) {
  if (module.operation >= Operation::kLoadedFill)
    conversions = Conversions::kSoftware;
  return std::string(InfoOf(module.distribution).name) + "." +
         kOperationNames.at(static_cast<size_t>(module.operation)) + "." +
         NameOf(conversions);
}

std::vector<uint8_t> Unpack(std::span<const uint8_t> packed) {
  uint32_t size = 0;  // A gzip file ends with it.
  std::memcpy(&size, packed.last(sizeof(size)).data(), sizeof(size));
  std::vector<uint8_t> image(size);
  z_stream stream{};
  stream.next_in = const_cast<uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = image.data();
  stream.avail_out = size;
  // After a failure the image is all zeros, which any driver refuses.
  inflateInit2(&stream, 16 + MAX_WBITS);
  inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  return image;
}

// For a vendor whose kernels declare their own local memory.
template <typename FillGeometry, typename EachFillGeometry,
          typename HistogramGeometry, typename ReduceGeometry>
static Group PlainGroup(Kernel kernel) {
  switch (kernel) {
    case Kernel::kFill:
    case Kernel::kLoadedFill:
      return GroupOf<FillGeometry>();
    case Kernel::kEachFill:
    case Kernel::kStridedFill:
      return GroupOf<EachFillGeometry>();
    case Kernel::kRowsFill:
      return {kRowThreads, kRowTile};
    case Kernel::kTally:
      return {kTallyThreads, 16 * kTallyThreads};
    case Kernel::kHistogram:
    case Kernel::kStoredHistogram:
      return GroupOf<HistogramGeometry>();
    case Kernel::kReduce:
    case Kernel::kStoredReduce:
      return GroupOf<ReduceGeometry>();
    case Kernel::kNextReplay:
      return {kReplayThreads, 0};
    case Kernel::kListedFill:
    case Kernel::kListSlots:
    case Kernel::kSteps:
    case Kernel::kStoredFill:
      return {kColumnThreads, kColumnThreads};
    case Kernel::kMerge:
      break;
  }
  return {kMergeWidth, 0};
}

Group SpirvGroup(Kernel kernel) {
  return PlainGroup<spirv::FillGeometry, spirv::EachFillGeometry,
                    spirv::HistogramGeometry, spirv::ReduceGeometry>(kernel);
}

Group HipGroup(Kernel kernel) {
  return PlainGroup<hip::FillGeometry, hip::EachFillGeometry,
                    hip::HistogramGeometry, hip::ReduceGeometry>(kernel);
}

Group CudaGroup(Kernel kernel, Conversions conversions,
                uint32_t most_local_bytes) {
  switch (kernel) {
    case Kernel::kFill:
    case Kernel::kLoadedFill:
      return GroupOf<cuda::FillGeometry>(
          sizeof(cuda::FillSpace<cuda::FillGeometry>), cuda::kFillGroups);
    case Kernel::kEachFill:
    case Kernel::kStridedFill:
      return GroupOf<cuda::EachFillGeometry>(
          sizeof(cuda::FillSpace<cuda::EachFillGeometry>),
          kernel == Kernel::kEachFill ? cuda::kEachFillGroups
                                      : cuda::kStridedFillGroups);
    case Kernel::kRowsFill:
      return {kRowThreads, kRowTile, sizeof(RowSpace), cuda::kRowGroups};
    case Kernel::kTally:
      return {kTallyThreads, 16 * kTallyThreads, sizeof(TallySpace),
              cuda::kTallyGroups};
    case Kernel::kHistogram:
    case Kernel::kStoredHistogram:
      return GroupOf<cuda::HistogramGeometry>(
          kernel == Kernel::kHistogram && conversions == Conversions::kNative
              ? sizeof(cuda::HistogramSpace<true>)
              : sizeof(cuda::HistogramSpace<false>),
          cuda::kHistogramGroups);
    case Kernel::kReduce:
    case Kernel::kStoredReduce:
      return CudaReduceGroup(most_local_bytes);
    case Kernel::kNextReplay:
      return {kReplayThreads, 0, 0, 1};
    case Kernel::kListedFill:
    case Kernel::kListSlots:
    case Kernel::kSteps:
    case Kernel::kStoredFill:
      return {kColumnThreads, kColumnThreads, 0, cuda::kColumnGroups};
    case Kernel::kMerge:
      break;
  }
  return {kMergeWidth, 0, 0, 1};
}

}  // namespace gammad
