# Adds to `target` the function gammad::`name`, which returns the bytes of `file`.
function(gammad_embed target name file)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cc.in" "${source}" @ONLY)
  # In a unity build it would lose the dependency, and keep old kernels.
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${file}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${source}" "${file}")
  target_link_libraries(${target} PRIVATE gammad_options)
endfunction()

# Makes the library `target`, with the function gammad::`lookup`. Given a name such as "gamma.fill.native", that
# returns the bytes of the module's file with this extension.
function(gammad_embed_modules target lookup extension)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${lookup}.cc")
  add_library(${target} STATIC "${source}")
  foreach(module IN LISTS GAMMAD_MODULES)
    foreach(conversions native software)
      string(MAKE_C_IDENTIFIER ${extension}_${module}_${conversions} name)
      gammad_embed(${target} ${name} "${GAMMAD_MODULE_FOLDER}/${module}.${conversions}.${extension}")
      string(APPEND declarations "std::span<const uint8_t> ${name}();\n")
      string(APPEND cases "  if (name == \"${module}.${conversions}\") return ${name}();\n")
    endforeach()
  endforeach()
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/modules.cc.in" "${source}" @ONLY)
endfunction()
