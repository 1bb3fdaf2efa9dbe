#ifndef GAMMAD_TESTS_BENCH_CHILD_H_
#define GAMMAD_TESTS_BENCH_CHILD_H_

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gammad::bench {

// A process that is ended when this goes. A socket is its standard input and
// output.
class Child {
 public:
  // The program is looked up in PATH. `variables` are NAME=VALUE.
  static absl::StatusOr<std::unique_ptr<Child>> Start(
      std::vector<std::string> command,
      std::vector<std::string> variables = {});
  ~Child();

  pid_t pid() const { return pid_; }
  bool Running();

  // Sends a line, and returns the one that the child then writes.
  absl::StatusOr<std::string> Ask(const std::string& request) const;

 private:
  pid_t pid_ = 0;
  Descriptor socket_;
};

// A path from this program's own folder.
std::string Beside(const std::string& name);

}  // namespace gammad::bench

#endif  // GAMMAD_TESTS_BENCH_CHILD_H_
