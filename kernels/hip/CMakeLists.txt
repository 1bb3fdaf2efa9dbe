set(GAMMAD_HIP_ARCHITECTURES gfx90a gfx942 CACHE STRING "AMD's GPUs that get machine code. No others can serve.")

function(gammad_code_object image architecture)
  if(GAMMAD_MODULES_FROM)
    return()
  endif()
  gammad_choose_image(${image})
  set(output "${GAMMAD_MODULE_FOLDER}/${image}.${architecture}.hsaco")
  # Gamma's fill loses nothing by keeping to 128 registers. Others would spill.
  set(waves 1)
  if(image MATCHES "^gamma[.]fill")
    set(waves 4)
  endif()
  # Here the constants that clang hoists out of the main loop spill, and come back a word at a time.
  if(image MATCHES "^gamma[.]loaded_fill")
    list(APPEND choice -mllvm -disable-machine-licm)
  endif()
  # The code serves a GPU with XNACK or ECC on or off.
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${GAMMAD_HIP_CLANG}" ${GAMMAD_HIP_FLAGS} --offload-arch=${architecture} -std=c++17 -O3 -ffp-contract=off -Wall
            -Wno-unused-function -Werror -DGAMMAD_WAVES=${waves} ${choice} "${CMAKE_CURRENT_SOURCE_DIR}/module.hip" -o
            "${output}"
    DEPENDS module.hip vendor.h ${sources}
    VERBATIM)
endfunction()

foreach(image IN LISTS GAMMAD_IMAGES)
  foreach(architecture IN LISTS GAMMAD_HIP_ARCHITECTURES)
    gammad_code_object(${image} ${architecture})
    list(APPEND code_objects ${image}.${architecture})
  endforeach()
endforeach()
set(GAMMAD_IMAGES ${code_objects})
gammad_embed_modules(gammad_hsaco PackedCodeObject hsaco)
list(JOIN GAMMAD_HIP_ARCHITECTURES ", " architectures)
target_compile_definitions(gammad_hsaco INTERFACE "GAMMAD_HIP_ARCHITECTURES=\"${architectures}\"")
