// Owns a file descriptor.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_FILE_DESCRIPTOR_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_FILE_DESCRIPTOR_H_

#include <unistd.h>

#include <cerrno>

#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {

class FileDescriptor {
 public:
  // Takes the result of the call that opens `what`, and aborts if it failed.
  FileDescriptor(int fd, const char* what) : fd_(fd) {
    if (fd < 0) Misuse("cannot open ", what, ": ", ErrorText(errno));
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { close(fd_); }

  int get() const { return fd_; }

  // Writes with a single call, which O_APPEND makes atomic.
  void Write(absl::string_view bytes) const {
    if (write(fd_, bytes.data(), bytes.size()) != std::ssize(bytes)) {
      Misuse("short write: ", ErrorText(errno));
    }
  }

 private:
  const int fd_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_FILE_DESCRIPTOR_H_
