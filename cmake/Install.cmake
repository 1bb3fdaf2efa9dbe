# libgammad, with the C and C++ clients, and what `cmake --install` puts in a prefix.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(gammad_shared SHARED client/c/calls.cc client/c/errors.cc client/c/gammad.cc client/c/generator.cc
                                 client/c/family.cc client/c/request.cc client/c/sequence.cc)
target_link_libraries(gammad_shared PRIVATE gammad_rng)
target_compile_options(gammad_shared PRIVATE -fno-tree-slp-vectorize) # As for gammad_rng.
set(exports "${PROJECT_SOURCE_DIR}/client/c/exports.map")
target_link_options(gammad_shared PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:--whole-archive
                    $<TARGET_FILE:gammad_rng> $<TARGET_FILE:gammad_client> $<TARGET_FILE:gammad_kernels>
                    LINKER:--no-whole-archive)
set_target_properties(gammad_shared PROPERTIES OUTPUT_NAME gammad EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION 1
                                               LIBRARY_OUTPUT_DIRECTORY lib LINK_DEPENDS "${exports}")
target_include_directories(gammad_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/gammad")
configure_package_config_file(cmake/gammadConfig.cmake.in gammadConfig.cmake INSTALL_DESTINATION "${package}"
                              PATH_VARS CMAKE_INSTALL_DATADIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(gammadConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH up "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /)
block()
  set(name gammad-c)
  configure_file(cmake/gammad.pc.in gammad-c.pc @ONLY)
  set(name gammad)
  set(requires "absl_statusor absl_time")
  configure_file(cmake/gammad.pc.in gammad.pc @ONLY)
endblock()

install(TARGETS ${GAMMAD_PROGRAMS})
install(TARGETS reference_experiment DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/gammad")
install(TARGETS gammad_shared EXPORT gammadTargets)
foreach(bridge IN LISTS GAMMAD_SYCL_BRIDGES)
  install(TARGETS ${bridge} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endforeach()
install(EXPORT gammadTargets NAMESPACE gammad:: DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/gammadConfig.cmake" "${PROJECT_BINARY_DIR}/gammadConfigVersion.cmake"
        DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/gammad.pc" "${PROJECT_BINARY_DIR}/gammad-c.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(DIRECTORY include/gammad TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/include/gammad/device.hpp" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/gammad")
# As source, since a compiled module suits only one compiler's version.
install(FILES "${PROJECT_BINARY_DIR}/fortran/gammad.f90" proto/gammad/v1/sampler.proto DESTINATION "${CMAKE_INSTALL_DATADIR}/gammad")
install(CODE "
  set(root \"${PROJECT_SOURCE_DIR}\")
  set(work \"${PROJECT_BINARY_DIR}/manual\")
  set(folder \"${CMAKE_INSTALL_DOCDIR}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/InstallManual.cmake\")")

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

include(InstallSiteFiles)
