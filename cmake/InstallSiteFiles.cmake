# What a site adds around the programs: man pages, completion, a modulefile, alert rules and a dashboard.
install(DIRECTORY deploy/helm/gammad/monitoring DESTINATION "${CMAKE_INSTALL_DATADIR}/gammad")

set(modules "${CMAKE_INSTALL_DATADIR}/modulefiles/gammad")
file(RELATIVE_PATH modules_up "/${modules}" /)
configure_file(cmake/modulefile.in modulefile @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/modulefile" DESTINATION "${modules}" RENAME "${PROJECT_VERSION}")

# Each program describes its own flags, so it must be able to run here.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(program IN LISTS GAMMAD_PROGRAMS)
    install(CODE "
      set(program \"$<TARGET_FILE:${program}>\")
      set(work \"${PROJECT_BINARY_DIR}/flag-docs\")
      set(man \"${CMAKE_INSTALL_MANDIR}/man1/${program}.1\")
      set(bash \"${CMAKE_INSTALL_DATADIR}/bash-completion/completions/${program}\")
      include(\"${CMAKE_CURRENT_LIST_DIR}/InstallFlagDocs.cmake\")")
  endforeach()
endif()
