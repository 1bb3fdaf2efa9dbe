#include "client/parameters.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace gammad {

Column ColumnOf(std::span<const double> values) {
  return [values](uint64_t first, std::span<double> out) {
    if (first + out.size() > values.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("a parameter array has ", values.size(),
                       " elements, which is fewer than count"));
    }
    std::ranges::copy(values.subspan(first, out.size()), out.begin());
    return absl::OkStatus();
  };
}

}  // namespace gammad
