# Runs at install time. Copies what `programs` and `library` load into the prefix's
# `folder`. The GPU drivers and their loaders are not among them: they are opened
# at run time.
file(
  GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${programs}
  LIBRARIES "${library}"
  RESOLVED_DEPENDENCIES_VAR found
  # The machine's GPU drivers are built on its own C library.
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt)\\.so"
  # They may also need a newer C++ runtime than a distribution's. That of another
  # toolchain has to come along.
  POST_EXCLUDE_REGEXES "^(/usr)?/lib.*/lib(gcc_s|stdc\\+\\+)\\.so")

foreach(path IN LISTS found)
  # One file under the name that is asked for, in place of a chain of links.
  cmake_path(GET path FILENAME name)
  file(REAL_PATH "${path}" real)
  file(INSTALL "${real}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${folder}" RENAME "${name}")
  if(CMAKE_INSTALL_DO_STRIP)
    execute_process(COMMAND "${strip}" --strip-unneeded "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder}/${name}"
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()
