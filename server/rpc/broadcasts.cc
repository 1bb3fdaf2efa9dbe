#include "server/rpc/broadcasts.h"

#include <cstring>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad {
namespace {

constexpr int kMostBroadcastAxes = 64;

absl::Status ReadBroadcast(const v1::BroadcastArray& message, const Work& work,
                           Broadcasts::Array& array) {
  const auto bad = [&message](const auto&... why) {
    return absl::InvalidArgumentError(
        absl::StrCat("the broadcast of ", Quoted(message.name()), " ", why...));
  };
  const std::string& bytes = message.values();
  if (bytes.empty() || bytes.size() % sizeof(double) != 0)
    return bad("has ", bytes.size(), " bytes; it needs 8 for each value");
  const int axes = message.extents_size();
  if (axes < 1 || axes > kMostBroadcastAxes || message.strides_size() != axes)
    return bad("needs 1 to 64 extents, and a stride for each");
  array.values.resize(bytes.size() / sizeof(double));
  std::memcpy(array.values.data(), bytes.data(), bytes.size());
  StridedArray& strided = array.elements.arrays[0];
  strided.data = std::as_bytes(std::span(array.values)).data();

  absl::uint128 count = 1;
  absl::uint128 last = 0;
  for (int axis = 0; axis < axes; ++axis) {
    const uint64_t extent = message.extents(axis);
    count *= extent;
    if (count == 0 || count > uint64_t{1} << 62)
      return bad("has extents whose product is not from 1 to 2^62");
    last += absl::uint128(extent - 1) * message.strides(axis);
    if (last >= array.values.size())
      return bad("has strides that reach past its ", array.values.size(),
                 " values");
    array.elements.extents.push_back(static_cast<int64_t>(extent));
    strided.strides.push_back(
        extent == 1 ? 0 : message.strides(axis) * sizeof(double));
  }
  array.elements.work.count = static_cast<uint64_t>(count);
  array.origin = message.origin();
  if (array.origin > work.offset ||
      absl::uint128(work.range().end() - array.origin) * work.elements() >
          count)
    return bad("does not cover the samples from ", work.offset, " up to ",
               work.range().end());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<Broadcasts>> ParseBroadcasts(
    const v1::Spec& message, const Work& work) {
  auto broadcasts = std::make_shared<Broadcasts>();
  for (const v1::BroadcastArray& array : message.broadcasts()) {
    const size_t operand = OperandNamed(work.distribution, array.name());
    GAMMAD_RETURN_IF_ERROR(
        ReadBroadcast(array, work, broadcasts->arrays[operand].emplace()));
  }
  return broadcasts;
}

absl::StatusOr<std::shared_ptr<const Broadcasts>> ReadBroadcasts(
    const v1::Spec& message, const Work& work, const Call& call) {
  if (message.broadcasts().empty()) return nullptr;
  GAMMAD_ASSIGN_OR_RETURN(auto broadcasts, ParseBroadcasts(message, work));
  size_t bytes = 0;
  for (const v1::BroadcastArray& array : message.broadcasts())
    bytes += array.values().size();
  GAMMAD_ASSIGN_OR_RETURN(broadcasts->charge, call.pool().admission().Reserve(
                                                  call.tenant(), bytes));
  return broadcasts;
}

}  // namespace gammad
