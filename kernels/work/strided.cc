#include "kernels/work/strided.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "kernels/arithmetic/constants.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/work/elements.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/stored-inl.h"
// clang-format on

std::string TextOf(std::span<const int64_t> dimensions) {
  return absl::StrCat("(", absl::StrJoin(dimensions, ", "), ")");
}

// Along each of the result's axes.
absl::Status FindStrides(const char* name, const ArrayRef& array,
                         std::span<const int64_t> dimensions,
                         PerAxis& strides) {
  const size_t rank = array.dimensions.size();
  if (!array.strides.empty() && array.strides.size() != rank) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " has ", rank, " dimensions, but ",
                     array.strides.size(), " strides"));
  }
  while (strides.size() < dimensions.size()) strides.push_back(0);
  int64_t dense = SizeOf(array.dtype);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t extent = array.dimensions[rank - 1 - axis];
    if (axis >= dimensions.size() ||
        (extent != 1 && extent != dimensions.rbegin()[axis])) {
      return absl::InvalidArgumentError(absl::StrCat(
          name, " has the dimensions ", TextOf(array.dimensions),
          ", which do not broadcast to the result's ", TextOf(dimensions)));
    }
    if (extent != 1)
      strides[axis] =
          array.strides.empty() ? dense : array.strides[rank - 1 - axis];
    dense *= extent;
  }
  return absl::OkStatus();
}

void MergeAxes(StridedWork& strided) {
  PerAxis& extents = strided.extents;
  size_t kept = 0;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    const auto continues = [&](const StridedArray& array) {
      return array.strides.empty() ||
             array.strides[axis] == array.strides[kept - 1] * extents[kept - 1];
    };
    if (kept != 0 && std::ranges::all_of(strided.arrays, continues)) {
      extents[kept - 1] *= extents[axis];
      continue;
    }
    extents[kept] = extents[axis];
    for (StridedArray& array : strided.arrays) {
      if (!array.strides.empty()) array.strides[kept] = array.strides[axis];
    }
    ++kept;
  }
  extents.resize(std::max<size_t>(kept, 1), 1);
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (strided.work.operands[k].is_array())
      strided.arrays[k].strides.resize(extents.size());
  }
}

// The caller's arrays may be unaligned.
template <Dtype kDtype, typename Stored>
void GatherRun(const std::byte* from, int64_t stride, std::span<double> to) {
  const auto at = [from](int64_t place) {
    const auto element = ReadElement<Stored>(from + place, 0);
    return ElementAt(&element, kDtype);
  };
  if (stride == 0) {
    std::ranges::fill(to, at(0));
  } else if (stride == sizeof(Stored)) {
    for (size_t i = 0; i < to.size(); ++i) to[i] = at(i * sizeof(Stored));
  } else {
    for (size_t i = 0; i < to.size(); ++i) to[i] = at(i * stride);
  }
}

template <Dtype kDtype, typename Stored>
void GatherAs(const PerAxis& extents, const StridedArray& array, uint64_t first,
              std::span<double> to) {
  PerAxis at(extents.size());
  int64_t place = 0;
  for (size_t axis = 0; axis < at.size(); first /= extents[axis++]) {
    at[axis] = static_cast<int64_t>(first % extents[axis]);
    place += at[axis] * array.strides[axis];
  }
  while (!to.empty()) {
    const size_t run = std::min<size_t>(extents[0] - at[0], to.size());
    GatherRun<kDtype, Stored>(array.data + place, array.strides[0],
                              to.first(run));
    to = to.subspan(run);
    place -= std::exchange(at[0], 0) * array.strides[0];
    for (size_t axis = 1; axis < at.size(); ++axis) {
      place += array.strides[axis];
      if (++at[axis] < extents[axis]) break;
      place -= std::exchange(at[axis], 0) * array.strides[axis];
    }
  }
}

// The same with each component of a row as a sample of its own.
StridedWork ByElements(StridedWork rows) {
  const uint32_t width = std::exchange(rows.work.width, 0);
  rows.work.count *= width;
  rows.extents.insert(rows.extents.begin(), width);
  for (StridedArray& array : rows.arrays) {
    if (array.data == nullptr) array.strides.clear();
    if (array.data != nullptr)
      array.strides.insert(array.strides.begin(), array.component_stride);
  }
  MergeAxes(rows);
  return rows;
}

void GatherElements(const StridedWork& strided, size_t operand, uint64_t first,
                    std::span<double> to) {
  const StridedArray& array = strided.arrays[operand];
  switch (array.dtype) {
    case Dtype::kF32:
      return GatherAs<Dtype::kF32, float>(strided.extents, array, first, to);
    case Dtype::kF16:
      return GatherAs<Dtype::kF16, uint16_t>(strided.extents, array, first, to);
    case Dtype::kBf16:
      return GatherAs<Dtype::kBf16, uint16_t>(strided.extents, array, first,
                                              to);
    default:
      return GatherAs<Dtype::kF64, double>(strided.extents, array, first, to);
  }
}

Axis AxisOf(uint32_t extent) {
  const auto shift = static_cast<uint32_t>(std::bit_width(extent - 1));
  const uint64_t excess = (uint64_t{1} << shift) - extent;
  return {extent, static_cast<uint32_t>((excess << 32) / extent + 1), shift};
}

}  // namespace

absl::StatusOr<uint64_t> CountOf(std::span<const int64_t> dimensions) {
  uint64_t count = 1;
  bool fits = true;
  for (const int64_t extent : dimensions)
    fits =
        fits && extent >= 0 && !__builtin_mul_overflow(count, extent, &count);
  if (fits) return count;
  return absl::InvalidArgumentError(absl::StrCat(
      "the result has the dimensions ", TextOf(dimensions),
      "; none may be negative, and their product is at most 2^56"));
}

bool StridedArray::has_one_element() const {
  return std::ranges::count(strides, 0) == std::ssize(strides);
}

absl::StatusOr<StridedWork> Broadcast(const Work& work,
                                      std::span<const int64_t> dimensions,
                                      const GivenArrays& arrays) {
  StridedWork strided = {work, {}, {}};
  ArrayRefs refs;
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (arrays[k] != nullptr) refs[k] = ArrayRef::To(*arrays[k]);
  }
  GAMMAD_RETURN_IF_ERROR(Broadcast(dimensions, refs, strided));
  return strided;
}

absl::Status Broadcast(std::span<const int64_t> dimensions,
                       const ArrayRefs& arrays, StridedWork& strided) {
  Work& work = strided.work;
  GAMMAD_ASSIGN_OR_RETURN(work.count, CountOf(dimensions));
  GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
  if (work.ArrayCount() == 0) {
    strided.extents.push_back(static_cast<int64_t>(work.count));
    return absl::OkStatus();
  }
  for (size_t axis = dimensions.size(); axis-- != 0;)
    strided.extents.push_back(dimensions[axis]);
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!arrays[k]) continue;
    if (arrays[k]->data == nullptr && work.count != 0)
      return absl::InvalidArgumentError(
          absl::StrCat("the array of ", work.NameOf(k), " is null"));
    StridedArray& array = strided.arrays[k];
    array.data = static_cast<const std::byte*>(arrays[k]->data);
    array.dtype = arrays[k]->dtype;
    if (array.dtype == Dtype::kI64)
      return absl::InvalidArgumentError(absl::StrCat(
          "the array of ", work.NameOf(k), " is int64; it must hold floats"));
    if (work.width == 0 || k != 0) {
      GAMMAD_RETURN_IF_ERROR(
          FindStrides(work.NameOf(k), *arrays[k], dimensions, array.strides));
      continue;
    }
    PerAxis whole(dimensions.begin(), dimensions.end());
    whole.push_back(work.width);
    GAMMAD_RETURN_IF_ERROR(
        FindStrides(work.NameOf(k), *arrays[k], whole, array.strides));
    array.component_stride = array.strides.front();
    array.strides.erase(array.strides.begin());
  }
  MergeAxes(strided);
  return absl::OkStatus();
}

int64_t PlaceOf(const StridedWork& strided, size_t operand, uint64_t i) {
  int64_t place = 0;
  for (size_t axis = 0; axis < strided.extents.size(); ++axis) {
    place += static_cast<int64_t>(i % strided.extents[axis]) *
             strided.arrays[operand].strides[axis];
    i /= strided.extents[axis];
  }
  return place;
}

StridedWork RunOf(const StridedWork& strided, uint64_t run) {
  StridedWork part = strided;
  part.runs = nullptr;
  part.work.count = strided.runs->length();
  part.work.offset += (*strided.runs)[run].index;
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (part.arrays[k].data != nullptr)
      part.arrays[k].data += PlaceOf(strided, k, run * part.work.count);
  }
  auto rest = static_cast<int64_t>(part.work.count);
  for (int64_t& extent : part.extents) {
    extent = std::min(extent, rest);
    rest /= extent;
  }
  MergeAxes(part);
  return part;
}

void Gather(const StridedWork& strided, size_t operand, uint64_t first,
            std::span<double> to) {
  if (to.empty()) return;
  const cpu::DefaultFloatMode mode;
  const uint32_t width = strided.work.width;
  if (width == 0) return GatherElements(strided, operand, first, to);
  GatherElements(ByElements(strided), operand, first * width, to);
}

const double* DenseElements(const StridedWork& strided, size_t operand) {
  const StridedArray& array = strided.arrays[operand];
  int64_t step = sizeof(double);
  bool dense = array.dtype == Dtype::kF64 &&
               reinterpret_cast<uintptr_t>(array.data) % step == 0 &&
               (strided.work.width <= 1 || array.component_stride == step);
  step *= strided.work.elements();
  for (size_t axis = 0; dense && axis < strided.extents.size(); ++axis) {
    dense = strided.extents[axis] == 1 || array.strides[axis] == step;
    step *= strided.extents[axis];
  }
  return dense ? reinterpret_cast<const double*>(array.data) : nullptr;
}

absl::Status ShareEqualRows(StridedWork& strided) {
  StridedArray& array = strided.arrays[0];
  if (strided.work.width == 0 || array.data == nullptr ||
      !array.has_one_element())
    return absl::OkStatus();
  StridedWork one = strided;
  std::ranges::fill(one.extents, 1);
  std::vector<double> row(one.work.width);
  Gather(one, 0, 0, row);
  GAMMAD_RETURN_IF_ERROR(ShareRow(std::move(row), strided.work));
  array.data = nullptr;
  array.strides.clear();
  return absl::OkStatus();
}

bool Overlaps(const StridedWork& strided, size_t operand, const void* out) {
  const StridedArray& array = strided.arrays[operand];
  auto low = reinterpret_cast<uintptr_t>(array.data);
  uintptr_t high = low + SizeOf(array.dtype);
  for (size_t axis = 0; axis < array.strides.size(); ++axis) {
    const int64_t reach = array.strides[axis] * (strided.extents[axis] - 1);
    (reach < 0 ? low : high) += reach;
  }
  const int64_t across =
      array.component_stride * (int64_t{strided.work.width} - 1);
  (across < 0 ? low : high) += across;
  const auto begin = reinterpret_cast<uintptr_t>(out);
  return low < begin + BytesOf(strided.work) && begin < high;
}

bool IndicesOverlap(const StridedWork& strided, const void* out) {
  const auto low = reinterpret_cast<uintptr_t>(strided.indices);
  const auto begin = reinterpret_cast<uintptr_t>(out);
  return low != 0 && low < begin + BytesOf(strided.work) &&
         begin < low + strided.work.count * sizeof(uint64_t);
}

bool RunsFitALaunch(const StridedWork& strided) {
  // A launch costs as much as the slower kernel loses on so many samples.
  constexpr uint64_t kLongRun = 1 << 18;
  return strided.runs->length() < kLongRun &&
         strided.runs->outer().size() < kMostAxes &&
         strided.extents.size() <= kMostAxes &&
         strided.work.count <= kMostLaunchElements;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than there are axes.
absl::Status ForEachLaunch(
    const StridedWork& strided,
    absl::FunctionRef<absl::Status(const StridedWork&)> use, uint64_t most) {
  const size_t rank = strided.extents.size();
  if (rank <= kMostAxes && strided.work.count <= most) return use(strided);
  const auto outer = static_cast<uint64_t>(strided.extents.back());
  const uint64_t inner = strided.work.count / outer;
  const uint64_t step =
      rank > kMostAxes ? 1 : std::max<uint64_t>(most / inner, 1);
  for (uint64_t at = 0; at < outer; at += step) {
    StridedWork part = strided;
    part.extents.back() = static_cast<int64_t>(std::min(step, outer - at));
    part.work.offset += at * inner;
    part.work.count = part.extents.back() * inner;
    for (StridedArray& array : part.arrays) {
      if (array.data != nullptr)
        array.data += static_cast<int64_t>(at) * array.strides.back();
    }
    MergeAxes(part);
    GAMMAD_RETURN_IF_ERROR(ForEachLaunch(part, use, most));
  }
  return absl::OkStatus();
}

ArrayLayout LayoutOf(const StridedWork& launch) {
  ArrayLayout layout{};
  layout.rank = launch.work.all_bad ? 0 : launch.extents.size();
  layout.stream = launch.work.stream;
  std::ranges::transform(launch.extents, layout.axes, AxisOf);
  for (size_t k = 0; k < kMostOperands; ++k) {
    const Operand& operand = launch.work.operands[k];
    if (!operand.is_array()) continue;
    const Interval valid = launch.work.ElementRange(k);
    layout.operands[k] = {{},
                          valid.lowest,
                          valid.highest,
                          launch.arrays[k].dtype,
                          operand.form == Operand::Form::kReciprocalArray};
    std::ranges::copy(launch.arrays[k].strides, layout.operands[k].strides);
  }
  layout.component_stride = launch.arrays[0].component_stride;
  Places& places = layout.places;
  places.listed = launch.indices != nullptr ? 1 : 0;
  if (launch.runs == nullptr) return layout;
  const auto add = [&](const Runs::Dimension& dimension) {
    places.axes[places.rank++] = {AxisOf(dimension.extent),
                                  static_cast<uint32_t>(dimension.seed_step),
                                  dimension.index_step};
  };
  add({launch.runs->length(), 1, 0});
  std::ranges::for_each(launch.runs->outer(), add);
  return layout;
}

ArrayLayout DenseLayout(const KernelJob& job) {
  ArrayLayout layout{};
  layout.stream = Join(job.generator.stream_high, job.generator.stream_low);
  layout.rank = 1;
  layout.axes[0] = AxisOf(job.count);
  layout.component_stride = sizeof(double);
  const int64_t stride = layout.component_stride * std::max(job.width, 1U);
  std::ranges::fill(
      layout.operands,
      OperandLayout{{stride}, -kInfinity, kInfinity, Dtype::kF64, 0});
  if (job.shared_row != 0) layout.operands[0].strides[0] = 0;
  return layout;
}

void MarkElement(void* out, uint64_t i, Dtype dtype) { Mark(out, i, dtype); }

}  // namespace gammad
