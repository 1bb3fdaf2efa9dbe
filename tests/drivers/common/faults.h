// The faults that a test asks for. README.md gives their syntax and meaning.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_FAULTS_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_FAULTS_H_

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace gammad::drivers {

struct Faults {
  static constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

  bool no_f64 = false;
  bool volta = false;
  bool radeon = false;
  bool no_bf16 = false;
  bool bad_bf16 = false;
  bool corrupt = false;
  bool corrupt_all = false;
  bool corrupt_each = false;
  bool corrupt_histogram = false;
  bool corrupt_reduce = false;
  bool corrupt_merge = false;
  bool corrupt_steps = false;
  bool repeat = false;
  bool no_memory = false;
  bool no_load_in_capture = false;
  bool pageable = false;
  bool untyped = false;
  bool full = false;
  bool full_at_submission = false;
  bool lost_for_good = false;
  bool closes_import = false;
  bool leaks_export = false;
  bool abort = false;
  bool abort_histogram = false;
  int multiprocessors = 2;
  // How long a launch takes, in place of its work.
  std::optional<absl::Duration> modelled;
  bool copy_engine = false;
  // In force once the device has been given this many launches.
  uint64_t lost_from = kNever;
  uint64_t hang_from = kNever;
};

// One device's faults, as GAMMAD_TEST_FAULTS and the file named by
// GAMMAD_TEST_FAULTS_FILE give them now. A malformed entry is a misuse, or a
// misspelt test would pass without its fault.
Faults ReadFaults(absl::string_view backend, int index);

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_FAULTS_H_
