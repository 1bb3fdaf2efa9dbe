// How a fault in a model's text is reported.
#ifndef GAMMAD_MODEL_FAULTS_H_
#define GAMMAD_MODEL_FAULTS_H_

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace gammad::model {

// Both count from 1, and a column counts characters.
struct Spot {
  uint32_t line = 1;
  uint32_t column = 1;
};

// It never leaves this folder: Compile turns it into a status.
struct TextFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename... Words>
[[noreturn]] void Refuse(Spot at, const Words&... words) {
  throw TextFault(absl::StrCat("line ", at.line, ", column ", at.column,
                               " of the model: ", words...));
}

// Such as `; did you mean gamma?`, or nothing if no name is near.
std::string LikelySpelling(absl::string_view word,
                           std::span<const absl::string_view> names);

}  // namespace gammad::model

#endif  // GAMMAD_MODEL_FAULTS_H_
