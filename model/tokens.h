// Cuts a model's text into Python's tokens.
#ifndef GAMMAD_MODEL_TOKENS_H_
#define GAMMAD_MODEL_TOKENS_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "model/faults.h"

namespace gammad::model {

struct Token {
  enum class Kind { kName, kNumber, kSymbol, kNewline, kIndent, kDedent, kEnd };

  Kind kind;
  absl::string_view text;
  Spot at;
  double number = 0;
};

// They point into the text, and the last is kEnd. The first statement sets the
// margin.
std::vector<Token> TokensOf(absl::string_view text);

// Whether it is one name, and no keyword.
bool IsName(absl::string_view text);

bool IsKeyword(absl::string_view word);

}  // namespace gammad::model

#endif  // GAMMAD_MODEL_TOKENS_H_
