#include "server/rpc/requests.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "engine/checks/fingerprint.h"

namespace gammad {

absl::Status CheckFingerprint(const v1::Spec& message, const Work& work) {
  if ((!message.has_fingerprint() ||
       message.fingerprint() == GammaFingerprint()) &&
      (!message.has_distribution_fingerprint() ||
       message.distribution_fingerprint() == Fingerprint(work)))
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the daemon, of version " GAMMAD_VERSION ", gives other bits for ",
      work.model ? "models" : InfoOf(work.distribution).name,
      " than its client does; use the same release on both sides"));
}

absl::StatusOr<Selection> Select(const Pool& pool, const v1::Spec& message,
                                 const Work& work) {
  GAMMAD_RETURN_IF_ERROR(CheckFingerprint(message, work));
  return pool.Select(DevicesOf(message), message.resumed());
}

// NOLINTNEXTLINE(misc-no-recursion): no message contains itself.
absl::Status CheckFieldsAreKnown(const google::protobuf::Message& message) {
  const auto& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message);
      !unknown.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        message.GetTypeName(), " has field ", unknown.field(0).number(),
        ", which this daemon, of version " GAMMAD_VERSION
        ", does not know; use a daemon that is as new as the client"));
  }
  const auto& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const auto* const field = type.field(i);
    // A map's entries keep no other fields, but their values may.
    const auto* const inner = field->message_type();
    if (inner == nullptr ||
        (field->is_map() && inner->map_value()->message_type() == nullptr))
      continue;
    if (field->is_repeated()) {
      for (int j = 0; j < reflection.FieldSize(message, field); ++j) {
        GAMMAD_RETURN_IF_ERROR(CheckFieldsAreKnown(
            reflection.GetRepeatedMessage(message, field, j)));
      }
    } else if (reflection.HasField(message, field)) {
      GAMMAD_RETURN_IF_ERROR(
          CheckFieldsAreKnown(reflection.GetMessage(message, field)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Work> WorkOf(const v1::SampleEachRequest& first) {
  std::vector<ArrayName> names;
  for (const NamedArray& array : ArraysIn(first)) names.push_back(array.name);
  return FromProto(first.spec(), names);
}

absl::StatusOr<uint64_t> CountElements(const v1::SampleEachRequest& message) {
  const std::vector<NamedArray> arrays = ArraysIn(message);
  const size_t bytes = arrays.empty() ? 0 : arrays.front().bytes.size();
  const auto fits = [bytes](const NamedArray& array) {
    return array.bytes.size() == bytes;
  };
  if (bytes % sizeof(double) == 0 && std::ranges::all_of(arrays, fits))
    return bytes / sizeof(double);
  const auto describe = [](std::string* text, const NamedArray& array) {
    absl::StrAppend(text,
                    array.name.in_gamma_field
                        ? absl::StrCat(array.name.text, "s")
                        : Quoted(array.name.text),
                    " has ", array.bytes.size(), " bytes");
  };
  return absl::InvalidArgumentError(absl::StrCat(
      absl::StrJoin(arrays, " and ", describe),
      "; the arrays must have one length, and 8 bytes for each element"));
}

absl::StatusOr<OperandArrays> ArraysOf(const Work& work,
                                       const v1::SampleEachRequest& message) {
  OperandArrays result = {};
  GAMMAD_ASSIGN_OR_RETURN(result.count, CountElements(message));
  if (result.count == 0) return result;
  if (result.count % work.elements() != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("a message has ", result.count,
                     " elements; it must have whole rows of ", work.width));
  }
  result.count /= work.elements();
  result.sample_bytes *= work.elements();
  const std::vector<NamedArray> arrays = ArraysIn(message);
  size_t found = 0;
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!work.operands[k].is_array()) continue;
    const auto array = std::ranges::find_if(arrays, [&](const NamedArray& one) {
      return one.name.text == work.NameOf(k);
    });
    if (array == arrays.end()) continue;
    result.data[k] = reinterpret_cast<const std::byte*>(array->bytes.data());
    ++found;
  }
  if (found == work.ArrayCount() && found == arrays.size()) return result;
  return absl::InvalidArgumentError(
      "a later message must have the same arrays as the first");
}

}  // namespace gammad
