// A correct caller of either driver, for the tests that apply to both.
#ifndef GAMMAD_TESTS_DRIVERS_TESTS_CALLER_H_
#define GAMMAD_TESTS_DRIVERS_TESTS_CALLER_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "kernels/gpu/modules.h"

namespace gammad::drivers {

// Refers to a kernel's argument.
struct Value {
  template <typename T>
  Value(const T& value)  // NOLINT(google-explicit-constructor)
                         // NOLINTNEXTLINE(bugprone-sizeof-expression)
      : data(&value), size(sizeof(T)) {}

  const void* data;
  size_t size;
};

// A size that both drivers can share.
inline constexpr size_t kSharedSize = size_t{2} << 20;

enum class Progress { kDone, kRunning, kLost };

// Has a context on one device, and runs its commands in order. A call that
// fails unexpectedly fails the test.
class Caller {
 public:
  virtual ~Caller() = default;

  // Returns whether the shipped fill module loaded. The others load at their
  // first launch, with the same conversions.
  virtual bool Load(Conversions conversions) = 0;

  // Return null on failure. What is not freed goes with the caller.
  virtual std::byte* Allocate(size_t size) = 0;
  virtual std::byte* AllocateHost(size_t size) = 0;
  virtual void Free(std::byte* memory) = 0;

  // Device memory for other processes, and a descriptor that the test closes.
  virtual std::byte* AllocateShared(size_t size, int& fd) = 0;
  // Returns null on failure.
  virtual std::byte* Import(int fd, size_t size) = 0;

  // Return whether the driver agreed.
  virtual bool Pin(void* memory, size_t size) = 0;
  virtual bool Unpin(void* memory) = 0;

  virtual Group GroupOf(Kernel kernel) const = 0;
  virtual void Launch(Kernel kernel, uint32_t groups,
                      std::initializer_list<Value> arguments) = 0;
  virtual void CopyToHost(void* to, const std::byte* from, size_t size) = 0;
  virtual Progress Poll() = 0;

  // Polls until the commands are done or the device is lost.
  Progress Wait() {
    Progress progress = Poll();
    for (; progress == Progress::kRunning; progress = Poll()) {
      absl::SleepFor(absl::Microseconds(100));
    }
    return progress;
  }

  std::vector<std::byte> Read(const std::byte* from, size_t size) {
    std::vector<std::byte> bytes(size);
    CopyToHost(bytes.data(), from, size);
    EXPECT_EQ(Wait(), Progress::kDone);
    return bytes;
  }
};

struct Backend {
  std::string name;  // As in faults and counters.
  std::unique_ptr<Caller> (*open)(int device);
};

inline void PrintTo(const Backend& backend, std::ostream* out) {
  *out << backend.name;
}

// Each driver's test file instantiates this suite.
class DriverTest : public testing::TestWithParam<Backend> {};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_TESTS_CALLER_H_
