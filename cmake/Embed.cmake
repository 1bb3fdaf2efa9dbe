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
# returns the gzip of the image's file with this extension.
function(gammad_embed_modules target lookup extension)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${lookup}.cc")
  add_library(${target} STATIC "${source}")
  foreach(image IN LISTS GAMMAD_IMAGES)
    set(file "${GAMMAD_MODULE_FOLDER}/${image}.${extension}")
    set(packed "${CMAKE_CURRENT_BINARY_DIR}/${image}.gz")
    add_custom_command(OUTPUT "${packed}" COMMAND gzip --no-name --stdout "${file}" > "${packed}" DEPENDS "${file}" VERBATIM)
    string(MAKE_C_IDENTIFIER ${extension}_${image} name)
    gammad_embed(${target} ${name} "${packed}")
    string(APPEND declarations "std::span<const uint8_t> ${name}();\n")
    string(APPEND cases "  if (name == \"${image}\") return ${name}();\n")
  endforeach()
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/modules.cc.in" "${source}" @ONLY)
endfunction()
