find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

function(gammad_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} GTest::gmock GTest::gtest_main)
endfunction()

function(gammad_test name)
  gammad_test_program(${ARGV})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# A simulation's side of a GPU.
add_library(gammad_consumer STATIC support/driver_api_consumer.cc)
target_link_libraries(gammad_consumer PUBLIC gammad::client gammad_vendors)
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_consumer PRIVATE support/level_zero_consumer.cc)
endif()

gammad_test(
  kernels_test
  SOURCES kernels/cpu_targets_test.cc kernels/distribution_test.cc kernels/elementary_test.cc kernels/moments_test.cc
          kernels/narrow_test.cc kernels/philox_test.cc kernels/scripted_test.cc
  LIBRARIES gammad_cpu_engine hwy::hwy Boost::headers)
gammad_test(stats_test SOURCES stats/standard_library_test.cc stats/verify_test.cc LIBRARIES gammad_stats gammad_cpu_engine)
gammad_test(engine_test SOURCES engine/accumulators_test.cc engine/await_test.cc engine/binary_cache_test.cc engine/cgroup_test.cc
            LIBRARIES gammad_engine)
gammad_test(pool_test SOURCES pool/pool_test.cc pool/sharing_test.cc LIBRARIES gammad_pool)
target_compile_definitions(pool_test PRIVATE GAMMAD_TWO_NODES_XML="${CMAKE_CURRENT_SOURCE_DIR}/pool/two_nodes.xml")
# On whatever this machine has. backends/test_conformance.py runs it on the test drivers.
gammad_test(gammad_conformance SOURCES conformance/conformance_test.cc LIBRARIES gammad_engine)
# It needs a daemon, which backends/test_conformance.py starts.
gammad_test_program(gammad_delivery SOURCES conformance/delivery_test.cc conformance/generator_test.cc
                    LIBRARIES gammad_consumer gammad_rng)

# The same, with a queue of the caller's on each vendor's first GPU.
gammad_test(gammad_in_process SOURCES conformance/in_process_test.cc conformance/family_test.cc conformance/few_test.cc
            LIBRARIES gammad_rng gammad_engine gammad_vendors)
target_sources(gammad_in_process PRIVATE support/driver_api_queue.cc)
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_in_process PRIVATE support/level_zero_queue.cc)
endif()
if(GAMMAD_WITH_CUDA)
  set(program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gammad_device_header")
  add_custom_command(
    OUTPUT "${program}"
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O2 -arch=sm_80 "-I${PROJECT_BINARY_DIR}/include"
            "${CMAKE_CURRENT_SOURCE_DIR}/device/gpu.cu" -o "${program}"
    DEPENDS device/gpu.cu device/samples.h "${PROJECT_BINARY_DIR}/include/gammad/device.hpp"
    VERBATIM)
  add_custom_target(device_header_program ALL DEPENDS "${program}")
endif()

add_executable(gammad_load support/load.cc)
target_link_libraries(gammad_load PRIVATE gammad::client)

add_executable(gammad_uniforms evidence/uniforms.cc)
target_link_libraries(gammad_uniforms PRIVATE gammad_kernels Boost::headers)
add_executable(gammad_constant_server bench/constant_server.cc)
target_link_libraries(gammad_constant_server PRIVATE gammad_proto)
add_executable(gammad_bench bench/child.cc bench/client_cases.cc bench/cpu_cases.cc bench/daemon.cc
                            bench/family_cases.cc bench/main.cc
                            bench/native_peers.cc bench/python_peers.cc bench/scaling_cases.cc
                            bench/service_cases.cc bench/sharing_cases.cc bench/transport_cases.cc)
target_link_libraries(gammad_bench PRIVATE gammad_cases gammad_pool gammad_consumer gammad_rng hwy::hwy benchmark::benchmark
                                           Boost::headers)
target_link_options(gammad_bench PRIVATE LINKER:--export-dynamic-symbol=mkl_serv_intel_cpu_true)
configure_file(bench/peers.py "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/peers.py" COPYONLY)
add_dependencies(gammad_bench gammad gammad_constant_server)

add_library(gammad_cross MODULE bench/cross/compiled.cc)
target_link_libraries(gammad_cross PRIVATE gammad_rng gammad_shared)
target_link_options(gammad_cross PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(gammad_cross PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

foreach(shim asan tsan)
  add_library(${shim}_shim OBJECT EXCLUDE_FROM_ALL support/${shim}_shim.cc)
  target_link_libraries(${shim}_shim PRIVATE gammad_options)
endforeach()
if(CMAKE_CXX_FLAGS MATCHES "sanitize=(a|t)")
  foreach(program gammad gammactl gammad_delivery gammad_in_process engine_test pool_test)
    target_link_libraries(${program} PRIVATE ${CMAKE_MATCH_1}san_shim)
    set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
  endforeach()
endif()

add_subdirectory(fuzz)
add_subdirectory(../examples/gpu gpu_examples)
add_subdirectory(drivers)
