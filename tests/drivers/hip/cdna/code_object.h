#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_CODE_OBJECT_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_CODE_OBJECT_H_

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/hip/cdna/program.h"

namespace gammad::drivers::cdna {

// A bare ELF file of version 5. Thread-safe.
class CodeObject {
 public:
  // Null if there is none there. Each is read once in a process, and never
  // destroyed.
  static const CodeObject* At(const char* image);

  explicit CodeObject(std::string image);

  const std::string& image() const { return image_; }
  // Such as "gfx90a". Code that needs XNACK or ECC to be on or off has more.
  const std::string& architecture() const { return architecture_; }

  // Null if it has no such kernel.
  const Program* Find(const std::string& name) const;

 private:
  void ReadMetadata(const std::string& packed);
  void ReadDescriptor(Program& program) const;

  const std::string image_;
  std::string architecture_;
  std::vector<std::byte> segments_;
  mutable absl::Mutex mutex_;
  mutable std::map<std::string, Program> programs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_CODE_OBJECT_H_
