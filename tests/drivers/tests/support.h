// What the tests of both drivers share.
#ifndef GAMMAD_TESTS_DRIVERS_TESTS_SUPPORT_H_
#define GAMMAD_TESTS_DRIVERS_TESTS_SUPPORT_H_

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "kernels/gpu/modules.h"

// Expects a driver to abort with a message that contains `text`.
#define EXPECT_MISUSE(statement, text) \
  EXPECT_DEATH(statement, "test driver: .*" text)

// Both APIs give 0 for success.
#define EXPECT_SUCCESS(call) EXPECT_EQ(call, 0)

// Expects `statement` to end a new process by calling Report(text). For what a
// driver decides once in a process.
#define EXPECT_REPORT(statement, text) \
  EXPECT_EXIT(statement, ::testing::ExitedWithCode(0), "<" text ">")

namespace gammad::drivers {

[[noreturn]] inline void Report(const std::string& text) {
  std::fprintf(stderr, "<%s>\n", text.c_str());
  std::_Exit(::testing::Test::HasFailure() ? 1 : 0);
}

inline std::string ReadFile(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

inline std::string ReadModule(Module module, Conversions conversions,
                              const char* extension) {
  return ReadFile(absl::StrCat(GAMMAD_MODULE_FOLDER "/",
                               ImageName(module, conversions), extension));
}

// Sets an environment variable, and unsets it at the end of the scope.
// NOLINTBEGIN(concurrency-mt-unsafe): the drivers are idle meanwhile.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    setenv(name, value.c_str(), /*overwrite=*/1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* const name_;
};
// NOLINTEND(concurrency-mt-unsafe)

class ScopedFaults : public ScopedVariable {
 public:
  explicit ScopedFaults(const std::string& faults)
      : ScopedVariable("GAMMAD_TEST_FAULTS", faults) {}
};

// Points an environment variable at a file that does not exist yet.
class ScopedFile {
 public:
  explicit ScopedFile(const char* variable)
      : path_(absl::StrCat(::testing::TempDir(), variable, getpid())),
        variable_(variable, path_) {}
  ~ScopedFile() { std::remove(path_.c_str()); }

  std::string Read() const { return ReadFile(path_); }
  void Write(const char* text) const { std::ofstream(path_) << text; }

 private:
  const std::string path_;
  const ScopedVariable variable_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_TESTS_SUPPORT_H_
