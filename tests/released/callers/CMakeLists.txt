# The release's examples, and two programs that call the rest of what it offered, on the
# installation in CMAKE_PREFIX_PATH. RELEASED is the folder of the release's source.
cmake_minimum_required(VERSION 3.25)
project(gammad_callers LANGUAGES C CXX Fortran)
find_package(gammad REQUIRED)
find_package(absl CONFIG REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# LD_LIBRARY_PATH alone chooses the library, so that a test can swap it.
set(CMAKE_SKIP_RPATH ON)

add_subdirectory("${RELEASED}/client/examples" examples)

add_executable(caller_cpp caller.cc)
target_link_libraries(caller_cpp PRIVATE gammad::client)
add_executable(caller_fortran caller.f90 ${gammad_FORTRAN_SOURCE})
target_link_libraries(caller_fortran PRIVATE gammad::client)

# These examples were built inside the release's tree, where they say "client/client.h".
# Here that finds the installed header. The tree is searched last, for their own helpers.
add_library(gammad_options INTERFACE)
target_include_directories(gammad_options INTERFACE "${CMAKE_PREFIX_PATH}/include/gammad")
target_compile_options(gammad_options INTERFACE "-idirafter${RELEASED}")
target_link_libraries(gammad_options INTERFACE absl::str_format)
add_executable(reference_experiment "${RELEASED}/client/examples/reference_experiment.cc")
target_link_libraries(reference_experiment PRIVATE gammad::client gammad_options)

set(GAMMAD_WITH_CUDA OFF)
list(APPEND CMAKE_MODULE_PATH "${RELEASED}/cmake")
include(GpuToolchains)
add_subdirectory("${RELEASED}/client/examples/gpu" gpu)
