#include "kernels/cpu/kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/arithmetic/constants.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/job.h"

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/kernel.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace gammad::cpu::HWY_NAMESPACE {
namespace {

namespace one {
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/summary-inl.h"
#include "kernels/cpu/one-inl.h"
}  // namespace one

#include "kernels/cpu/lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/cpu/params-inl.h"
#include "kernels/cpu/list-inl.h"
#include "kernels/cpu/retry-inl.h"
#include "kernels/cpu/draw-inl.h"
#include "kernels/cpu/output-inl.h"
#include "kernels/cpu/block-inl.h"
#include "kernels/cpu/fill-inl.h"
#include "kernels/cpu/reduce-inl.h"
#include "kernels/cpu/histogram-inl.h"
// clang-format on

ParamsOf<double> Prepare(double shape, double scale) {
  return one::PrepareParams(shape, scale);
}

double SampleAt(const PhiloxKeys& keys, uint64_t index, const Law& law) {
  return one::SampleAt(keys, index, law);
}

const char* TargetName() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace gammad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gammad::cpu {

HWY_EXPORT(TargetName);
HWY_EXPORT(Prepare);
HWY_EXPORT(SampleAt);
HWY_EXPORT(Fill);
HWY_EXPORT(FillEach);
HWY_EXPORT(Histogram);
HWY_EXPORT(Reduce);
HWY_EXPORT(MergeAll);

const char* TargetName() { return HWY_DYNAMIC_DISPATCH(TargetName)(); }

ParamsOf<double> Prepare(double shape, double scale) {
  const DefaultFloatMode mode;
  return HWY_DYNAMIC_DISPATCH(Prepare)(shape, scale);
}

double SampleAt(const PhiloxKeys& keys, uint64_t index, const Law& law) {
  const DefaultFloatMode mode;
  return HWY_DYNAMIC_DISPATCH(SampleAt)(keys, index, law);
}

void Fill(const Job& job, void* out) {
  const DefaultFloatMode mode;
  HWY_DYNAMIC_DISPATCH(Fill)(job, static_cast<std::byte*>(out));
}

void FillEach(const Job& job, const Elements& elements, void* out) {
  const DefaultFloatMode mode;
  HWY_DYNAMIC_DISPATCH(FillEach)(job, elements, static_cast<std::byte*>(out));
}

void Histogram(const Job& job, const Binning& binning, uint32_t* counts) {
  const DefaultFloatMode mode;
  HWY_DYNAMIC_DISPATCH(Histogram)(job, binning, counts);
}

Summary Reduce(const Job& job) {
  const DefaultFloatMode mode;
  return HWY_DYNAMIC_DISPATCH(Reduce)(job, FirstBlock(job), BlockCount(job));
}

Summary Merge(const Summary& left, const Summary& right) {
  Summary both[] = {left, right};
  return MergeAll(both);
}

Summary MergeAll(std::span<Summary> nodes) {
  const DefaultFloatMode mode;
  return HWY_DYNAMIC_DISPATCH(MergeAll)(nodes);
}

}  // namespace gammad::cpu
#endif
