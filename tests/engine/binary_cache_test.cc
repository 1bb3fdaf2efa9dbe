#include "engine/binary_cache.h"

#include <atomic>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

class BinaryCacheTest : public testing::Test {
 protected:
  absl::Status Use(const char* key, bool loads = true, bool compiles = true) {
    return cache_.LoadOrCompile(
        key,
        [&](const Binary& binary) {
          EXPECT_EQ(binary, Binary(3, key[0]));
          return loads ? absl::OkStatus() : absl::InternalError("refused");
        },
        [&]() -> absl::StatusOr<Binary> {
          ++compilations_;
          absl::SleepFor(absl::Milliseconds(10));
          if (!compiles) return absl::InternalError("failed");
          return Binary(3, key[0]);
        });
  }

  BinaryCache cache_;
  std::atomic<int> compilations_ = 0;
};

TEST_F(BinaryCacheTest, ThreadsThatComeTogetherCompileEachKeyOnce) {
  std::vector<std::jthread> threads(12);
  for (size_t i = 0; i < threads.size(); ++i)
    threads[i] =
        std::jthread([this, i] { ASSERT_OK(Use(i % 2 == 0 ? "a" : "b")); });
  threads.clear();
  EXPECT_EQ(compilations_, 2);
}

TEST_F(BinaryCacheTest, OneDevicesFailureIsNotAnothers) {
  EXPECT_FALSE(Use("a", true, /*compiles=*/false).ok());
  ASSERT_OK(Use("a"));
  ASSERT_OK(Use("a", /*loads=*/false));
  EXPECT_EQ(compilations_, 3);
  ASSERT_OK(Use("a"));
  EXPECT_EQ(compilations_, 3);
}

}  // namespace
}  // namespace gammad
