# Joins kernels/device_header/device.hpp and what it includes from this project into the one file <gammad/device.hpp>. Its
# macros get names of their own, since a program may include kernels/target.h too.
block()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/device_header/device.hpp)
  file(READ "${PROJECT_SOURCE_DIR}/kernels/device_header/device.hpp" text)
  file(READ "${GAMMAD_DISTRIBUTION_FOLDER}/all-inl.h" all)
  string(REPLACE "#include \"distributions/all-inl.h\"" "${all}" text "${text}")
  while(text MATCHES "#include \"(kernels/[^\"]+)\"")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${CMAKE_MATCH_1}")
    file(READ "${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1}" part)
    string(REPLACE "${CMAKE_MATCH_0}" "${part}" text "${text}")
  endwhile()
  string(REGEX REPLACE "GAMMAD_(FN|METHOD|TABLE|SERIES|UNROLL|NO_UNROLL|INLINE)" "GAMMAD_DEVICE_\\1" text "${text}")
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/include/gammad/device.hpp" CONTENT "@text@" @ONLY)
endblock()

# The other public headers lie beside it, so that one -I finds them all in a build too.
block()
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" include/gammad/*)
  foreach(header IN LISTS headers)
    gammad_link("${PROJECT_SOURCE_DIR}/${header}" "${PROJECT_BINARY_DIR}/${header}")
  endforeach()
endblock()
