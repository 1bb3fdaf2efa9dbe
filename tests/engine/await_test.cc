#include "common/stopwatch.h"
#include "engine/gpu/launch.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

class MockStream : public CommandStream {
 public:
  MOCK_METHOD(absl::StatusOr<Grid>, Load, (KernelId), (override));
  MOCK_METHOD(absl::Status, Launch,
              (const CallersQueue&, KernelId, uint32_t,
               std::span<const KernelArgument>),
              (override));
  MOCK_METHOD(absl::Status, CopyToHost, (void*, const void*, size_t),
              (override));
  MOCK_METHOD(absl::Status, CopyToDevice, (void*, const void*, size_t),
              (override));
  MOCK_METHOD(absl::Status, Zero, (void*, size_t), (override));
  MOCK_METHOD(absl::StatusOr<bool>, Finished, (), (override));
};

// A slow machine can only make fewer polls.
TEST(Await, SleepsThroughHalfOfTheExpectedTime) {
  const absl::Duration expected = absl::Milliseconds(16);
  MockStream stream;
  const Stopwatch running;
  EXPECT_CALL(stream, Finished)
      .Times(testing::Between(1, 2))
      .WillRepeatedly([&] { return running.Elapsed() >= expected / 2; });
  ASSERT_OK(Await(stream, absl::InfiniteDuration(), expected));
}

TEST(Await, GivesUpOnAHungDeviceWhateverIsExpected) {
  MockStream stream;
  EXPECT_CALL(stream, Finished).WillRepeatedly(testing::Return(false));
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      Await(stream, absl::Milliseconds(1), absl::InfiniteDuration())));
}

}  // namespace
}  // namespace gammad
