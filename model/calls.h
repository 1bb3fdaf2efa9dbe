// What a model can call.
#ifndef GAMMAD_MODEL_CALLS_H_
#define GAMMAD_MODEL_CALLS_H_

#include <optional>

#include "model/program.h"
#include "model/syntax.h"

namespace gammad::model {

class Builder;

bool IsFunction(absl::string_view name);
// Whether it is one that takes random bits.
bool IsDraw(absl::string_view name);

// Between an Op and its operator or function.
std::optional<Op> OpWritten(absl::string_view word);
absl::string_view WordFor(Op op);

Source CompileCall(Builder& builder, const Expression& call);

}  // namespace gammad::model

#endif  // GAMMAD_MODEL_CALLS_H_
