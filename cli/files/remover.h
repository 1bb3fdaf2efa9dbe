#ifndef GAMMAD_CLI_FILES_REMOVER_H_
#define GAMMAD_CLI_FILES_REMOVER_H_

#include <sys/types.h>

#include <string>

#include "common/descriptor.h"

namespace gammad::cli {

// Removes a file when it is destroyed, or when the process ends in any way. No
// handler runs on SIGKILL, so a child process does it.
class Remover {
 public:
  Remover() = default;
  ~Remover();

  Remover(const Remover&) = delete;
  Remover& operator=(const Remover&) = delete;

  // Call it once, before the file is made. False, with errno, if it fails.
  bool Watch(const std::string& path);

 private:
  pid_t child_ = -1;
  Descriptor lifeline_;
};

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_REMOVER_H_
