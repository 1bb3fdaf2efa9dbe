# CPack reads this once for each kind of package, to learn its components.
set(extra libraries)
if(CPACK_GENERATOR STREQUAL "DEB")
  set(extra service)
endif()
set(CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_GAMMAD_BUILD};gammad;Unspecified;/" "${CPACK_GAMMAD_BUILD};gammad;${extra};/")
