// The metadata by which a client says what a call belongs to. sampler.proto
// describes them.
#ifndef GAMMAD_PROTO_HEADERS_H_
#define GAMMAD_PROTO_HEADERS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "kernels/work/work.h"

namespace gammad {

inline constexpr const char* kJobHeader = "gammad-job-bin";
inline constexpr size_t kLongestJob = 200;

inline constexpr const char* kRequestHeader = "gammad-request";

// What all the calls of one request have in common.
struct RequestTag {
  static absl::StatusOr<RequestTag> Parse(absl::string_view header) {
    const std::vector<absl::string_view> words =
        absl::StrSplit(header, absl::MaxSplits(' ', 2));
    RequestTag tag = {std::string(words[0]), {}};
    if (words.size() == 3 && !tag.key.empty() &&
        absl::SimpleAtoi(words[1], &tag.whole.offset) &&
        absl::SimpleAtoi(words[2], &tag.whole.count) &&
        CheckIndices(tag.whole.offset, tag.whole.count).ok())
      return tag;
    return absl::InvalidArgumentError(
        absl::StrCat(kRequestHeader, " is ", Quoted(header),
                     "; it must be a key, an offset and a count"));
  }

  std::string ToHeader() const {
    return absl::StrCat(key, " ", whole.offset, " ", whole.count);
  }

  std::string key;  // Empty if the call is a request by itself.
  Range whole = {};
};

}  // namespace gammad

#endif  // GAMMAD_PROTO_HEADERS_H_
