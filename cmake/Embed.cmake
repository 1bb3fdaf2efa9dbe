# Adds to `target` the function gammad::`name`, which returns the bytes of `file`.
function(gammad_embed target name file)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cc.in" "${source}" @ONLY)
  # In a unity build it would lose the dependency, and keep old kernels.
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${file}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${source}" "${file}")
  target_link_libraries(${target} PRIVATE gammad_options)
endfunction()
