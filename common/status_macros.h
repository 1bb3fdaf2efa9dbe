// Early returns for absl::Status and absl::StatusOr.
#ifndef GAMMAD_COMMON_STATUS_MACROS_H_
#define GAMMAD_COMMON_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

#define GAMMAD_RETURN_IF_ERROR(expression)                      \
  do {                                                          \
    if (absl::Status failure_ = (expression); !failure_.ok()) { \
      return failure_;                                          \
    }                                                           \
  } while (false)

#define GAMMAD_CONCAT_TOKENS(a, b) a##b
#define GAMMAD_CONCAT(a, b) GAMMAD_CONCAT_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define GAMMAD_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                   \
  if (!result.ok()) return result.status();                     \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define GAMMAD_ASSIGN_OR_RETURN(target, expression)                     \
  GAMMAD_ASSIGN_OR_RETURN_VIA(GAMMAD_CONCAT(result_, __LINE__), target, \
                              expression)

#endif  // GAMMAD_COMMON_STATUS_MACROS_H_
