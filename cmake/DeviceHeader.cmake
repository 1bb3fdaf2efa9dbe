# Joins kernels/device/device.hpp and what it includes from this project into the one file <gammad/device.hpp>. Its
# macros get names of their own, since a program may include kernels/target.h too.
block()
  set(text "#include \"kernels/device/device.hpp\"")
  while(text MATCHES "#include \"(kernels/[^\"]+)\"")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${CMAKE_MATCH_1}")
    file(READ "${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1}" part)
    string(REPLACE "${CMAKE_MATCH_0}" "${part}" text "${text}")
  endwhile()
  string(REGEX REPLACE "GAMMAD_(FN|METHOD|TABLE|SERIES|UNROLL|NO_UNROLL|INLINE)" "GAMMAD_DEVICE_\\1" text "${text}")
  file(CONFIGURE OUTPUT "${include}/gammad/device.hpp" CONTENT "@text@" @ONLY)
endblock()
