// Any bytes as a .npy file or as text: every value of a file that is accepted
// can be read, unless it is an integer too long for an f64.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "cli/files/number_file.h"
#include "common/descriptor.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const gammad::Descriptor memory(memfd_create("input", 0));
  if (write(memory.get(), data, size) != static_cast<ssize_t>(size))
    std::abort();
  gammad::cli::NumberFileOptions options;
  if (size % 3 != 0) options.column.given = size % 3 == 1 ? "all" : "2";
  if (size % 2 != 0) options.column.parameter = "x";
  const auto file = gammad::cli::OpenNumberFile(
      "/proc/self/fd/" + std::to_string(memory.get()), options);
  if (!file.ok()) return 0;
  std::vector<double> values(file->size);
  const absl::Status status = file->values(0, values);
  if (!status.ok() && !absl::StrContains(status.message(), "cannot hold"))
    std::abort();
  return 0;
}
