find_package(GTest REQUIRED)
find_package(Boost REQUIRED)
find_package(benchmark REQUIRED)

function(gammad_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

gammad_test(
  kernels_test
  SOURCES kernels/cpu_targets_test.cc kernels/distribution_test.cc kernels/elementary_test.cc kernels/moments_test.cc
          kernels/narrow_test.cc kernels/philox_test.cc kernels/scripted_test.cc
  LIBRARIES gammad_kernels hwy::hwy Boost::headers)
gammad_test(pool_test SOURCES pool/pool_test.cc LIBRARIES gammad_pool)
# On whatever this machine has. service/test_conformance.py runs it on the test drivers.
gammad_test(gammad_conformance SOURCES conformance/conformance_test.cc LIBRARIES gammad_pool)

add_executable(gammad_bench bench/cpu_cases.cc bench/daemon.cc bench/main.cc bench/normal_source/cpu.cc
                            bench/service_cases.cc)
target_link_libraries(gammad_bench PRIVATE gammad_pool gammad::client hwy::hwy benchmark::benchmark)

add_subdirectory(drivers)
