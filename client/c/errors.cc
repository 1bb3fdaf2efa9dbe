// The calling thread's last error.

#include <array>
#include <cstdio>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/c/calls.h"
#include "common/exit_status.h"

namespace gammad::c {
namespace {

thread_local std::string status_text;
thread_local std::string fortran_text;
// An exception's words must be kept without allocating.
thread_local std::array<char, 256> exception_text;
thread_local const char* last_message = "";

// Replaces each `open` INSIDE `close` by rewrite(INSIDE).
template <typename Function>
void Rewrite(std::string& text, absl::string_view open, char close,
             Function rewrite) {
  for (size_t at = 0; (at = text.find(std::string(open), at)) != text.npos;) {
    const size_t inside = at + open.size();
    const size_t end = text.find(close, inside);
    if (end == text.npos) return;
    const std::string replacement = rewrite(text.substr(inside, end - inside));
    text.replace(at, end + 1 - at, replacement);
    at += replacement.size();
  }
}

std::string FromOne(const std::string& index) {
  uint64_t number = 0;
  return absl::SimpleAtoi(index, &number) ? absl::StrCat(number + 1) : index;
}

// Fortran counts from 1, and lists the fastest dimension first.
std::string InFortransTerms(std::string text) {
  Rewrite(text, "element ", ':', [](const std::string& index) {
    return absl::StrCat("element ", FromOne(index), ":");
  });
  if (text.starts_with("row ")) {
    Rewrite(text, "row ", ':', [](const std::string& index) {
      return absl::StrCat("row ", FromOne(index), ":");
    });
  }
  Rewrite(text, "component is ", ';', [](const std::string& index) {
    return absl::StrCat("component is ", FromOne(index), ";");
  });
  Rewrite(text, "edges[", ']', [](const std::string& index) {
    return absl::StrCat("edges(", FromOne(index), ")");
  });
  for (const char* before : {"dimensions (", "result's ("}) {
    Rewrite(text, before, ')', [before](const std::string& list) {
      const std::vector<std::string> extents = absl::StrSplit(list, ", ");
      return absl::StrCat(
          before, absl::StrJoin(extents.rbegin(), extents.rend(), ", "), ")");
    });
  }
  return text;
}

}  // namespace

int Report(const absl::Status& status) {
  status_text = std::string(status.message());
  fortran_text = InFortransTerms(status_text);
  last_message = status_text.c_str();
  return ExitStatus(status);
}

int Report(const std::exception& error) noexcept {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    last_message = "out of memory";
    return GAMMAD_NO_MEMORY;
  }
  std::snprintf(exception_text.data(), exception_text.size(),
                "the call failed inside this process: %s", error.what());
  last_message = exception_text.data();
  return GAMMAD_SYSTEM_ERROR;
}

}  // namespace gammad::c

const char* gammad_error_message() { return gammad::c::last_message; }

const char* gammad_fortran_error_message() {
  using gammad::c::last_message;
  return last_message == gammad::c::status_text.c_str()
             ? gammad::c::fortran_text.c_str()
             : last_message;
}

int gammad_fortran_refuse(const char* message) {
  return gammad::c::Guard(
      [message] { return absl::InvalidArgumentError(message); }, message);
}
