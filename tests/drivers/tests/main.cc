#include <gtest/gtest.h>

int main(int argc, char** argv) {
  // The drivers have threads, so a death test needs a process of its own.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
