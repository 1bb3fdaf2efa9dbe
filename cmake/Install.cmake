# libgammad, with the C and C++ clients, and what `cmake --install` puts in a prefix.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(gammad_shared SHARED client/c/calls.cc client/c/errors.cc client/c/gammad.cc client/c/generator.cc
                                 client/c/family.cc client/c/request.cc)
target_link_libraries(gammad_shared PRIVATE gammad_rng PUBLIC absl::statusor absl::time)
set(exports "${PROJECT_SOURCE_DIR}/client/c/exports.map")
target_link_options(gammad_shared PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:--whole-archive
                    $<TARGET_FILE:gammad_rng> $<TARGET_FILE:gammad_client> $<TARGET_FILE:gammad_kernels> LINKER:--no-whole-archive)
target_compile_features(gammad_shared INTERFACE cxx_std_20)
set_target_properties(gammad_shared PROPERTIES OUTPUT_NAME gammad EXPORT_NAME client VERSION ${PROJECT_VERSION} SOVERSION 0
                                               LIBRARY_OUTPUT_DIRECTORY lib LINK_DEPENDS "${exports}")

# Installed headers name each other from gammad/, so that they claim no other folder.
set(include "${PROJECT_BINARY_DIR}/include")
set(public_headers
    client/cancellation.h client/client.h client/device_target.h client/distribution.h client/family.h client/generator.h
    client/parameters.h client/position.h client/request.h client/rng.h client/sampler.h client/special.h engine/device_queue.h
    engine/sycl/bridge.h engine/sycl/sycl.h kernels/array.h kernels/job.h kernels/moments.h kernels/spec.h kernels/target.h kernels/tree.h)
foreach(header IN LISTS public_headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"(client|engine|kernels)/" "#include \"gammad/\\1/" text "${text}")
  file(CONFIGURE OUTPUT "${include}/gammad/${header}" CONTENT "${text}" @ONLY)
endforeach()
file(CONFIGURE OUTPUT "${include}/gammad/gammad.hpp" CONTENT [[
// gammad's C++ client. client/client.h and client/generator.h are its reference.
#include "gammad/client/distribution.h"
#include "gammad/client/family.h"
#include "gammad/client/generator.h"
#include "gammad/client/rng.h"
#include "gammad/client/sampler.h"
#include "gammad/client/special.h"
]])
file(CONFIGURE OUTPUT "${include}/gammad/sycl.hpp" CONTENT [[
// gammad::SyclQueue, for a program that includes SYCL itself.
#include "gammad/engine/sycl/sycl.h"
]])
include(DeviceHeader)
include(FortranRanks)
configure_file(client/c/gammad.h "${include}/gammad/gammad.h" COPYONLY)
target_include_directories(gammad_shared INTERFACE $<BUILD_INTERFACE:${include}>
                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/gammad")
configure_package_config_file(cmake/gammadConfig.cmake.in gammadConfig.cmake INSTALL_DESTINATION "${package}"
                              PATH_VARS CMAKE_INSTALL_DATADIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(gammadConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH up "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /)
configure_file(cmake/gammad.pc.in gammad.pc @ONLY)

install(TARGETS ${GAMMAD_PROGRAMS})
install(TARGETS reference_experiment DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/gammad")
install(TARGETS gammad_shared EXPORT gammadTargets)
foreach(bridge IN LISTS GAMMAD_SYCL_BRIDGES)
  install(TARGETS ${bridge} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endforeach()
install(EXPORT gammadTargets NAMESPACE gammad:: DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/gammadConfig.cmake" "${PROJECT_BINARY_DIR}/gammadConfigVersion.cmake"
        DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/gammad.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(DIRECTORY "${include}/gammad" TYPE INCLUDE)
# As source, since a compiled module suits only one compiler's version.
install(FILES client/fortran/gammad.f90 client/fortran/c_api.inc client/fortran/family.inc ${GAMMAD_FORTRAN_RANKS} proto/gammad/v1/sampler.proto
        DESTINATION "${CMAKE_INSTALL_DATADIR}/gammad")
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The component "libraries" adds what all those load, in a folder of its own. They
# look there first, by an RPATH: unlike a RUNPATH, it also serves the libraries'
# own needs, and holds against the LD_LIBRARY_PATH of a site's modules.
set(private "${CMAKE_INSTALL_LIBDIR}/gammad")
function(gammad_find_private_libraries folder)
  file(RELATIVE_PATH path "/${folder}" "/${private}")
  foreach(target IN LISTS ARGN)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${path}")
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
endfunction()
gammad_find_private_libraries("${CMAKE_INSTALL_BINDIR}" ${GAMMAD_PROGRAMS})
gammad_find_private_libraries("${CMAKE_INSTALL_LIBEXECDIR}/gammad" reference_experiment)
gammad_find_private_libraries("${CMAKE_INSTALL_LIBDIR}" gammad_shared)

list(TRANSFORM GAMMAD_PROGRAMS REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE programs)
install(CODE "
  set(programs \"${programs}\")
  set(library \"$<TARGET_FILE:gammad_shared>\")
  set(folder \"${private}\")
  set(strip \"${CMAKE_STRIP}\")
  set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/CopyLibraries.cmake\")"
  COMPONENT libraries EXCLUDE_FROM_ALL)
