# Builds libgammad_sycl.so.N for each SYCL runtime that is named, and lists the targets in GAMMAD_SYCL_BRIDGES. The
# runtime is not installed with it, and has no place in its search path: the caller's process has loaded one already.
set(GAMMAD_SYCL_PREFIXES "" CACHE STRING
    "Folders with include/sycl and lib/libsycl.so.N. A bridge also works with later releases of the same N.")
if(NOT GAMMAD_SYCL_PREFIXES)
  set(GAMMAD_SYCL_PREFIXES "$ENV{GAMMAD_SYCL_PREFIXES}")
endif()

foreach(prefix IN LISTS GAMMAD_SYCL_PREFIXES)
  file(GLOB runtime "${prefix}/lib/libsycl.so.[0-9]" "${prefix}/lib/libsycl.so.[0-9][0-9]")
  if(NOT runtime MATCHES "^[^;]*[.]([0-9]+)$" OR NOT EXISTS "${prefix}/include/sycl/sycl.hpp")
    message(FATAL_ERROR "GAMMAD_SYCL_PREFIXES has ${prefix}, which needs include/sycl/sycl.hpp and one lib/libsycl.so.N.")
  endif()
  set(bridge gammad_sycl${CMAKE_MATCH_1})
  add_library(${bridge} MODULE engine/sycl/bridge.cc)
  set_target_properties(${bridge} PROPERTIES OUTPUT_NAME gammad_sycl SUFFIX .so.${CMAKE_MATCH_1} CXX_STANDARD 17
                        CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY lib SKIP_BUILD_RPATH ON)
  target_include_directories(${bridge} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_include_directories(${bridge} SYSTEM PRIVATE "${prefix}/include" "${prefix}/include/sycl")
  target_compile_definitions(${bridge} PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
  target_link_libraries(${bridge} PRIVATE "${runtime}")
  list(APPEND GAMMAD_SYCL_BRIDGES ${bridge})
endforeach()
