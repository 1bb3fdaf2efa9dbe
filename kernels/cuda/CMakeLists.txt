set(architectures 80 90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100 120)
endif()
set(GAMMAD_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The SM versions that get a cubin. Others compile the PTX.")

function(gammad_fatbin image)
  if(GAMMAD_MODULES_FROM)
    return()
  endif()
  gammad_choose_image(${image})
  set(output "${GAMMAD_MODULE_FOLDER}/${image}.fatbin")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -fatbin -std=c++17 --fmad=false -Xfatbin=-compress=false
            -Werror=all-warnings ${ARGN} ${choice} "${CMAKE_CURRENT_SOURCE_DIR}/module.cu" -o "${output}"
    DEPENDS module.cu vendor.h ${sources}
    VERBATIM)
endfunction()

list(TRANSFORM GAMMAD_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0" OUTPUT_VARIABLE cubins)
# These come from one PTX, which takes a third of the time.
list(TRANSFORM GAMMAD_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_75,code=sm_\\0" OUTPUT_VARIABLE old_cubins)
# Native bf16 needs sm_80. The software modules serve sm_75, and any device whose
# own conversions fail the known answers.
foreach(image IN LISTS GAMMAD_IMAGES)
  string(REPLACE .software .native twin ${image})
  if(image STREQUAL twin)
    gammad_fatbin(${image} ${cubins} -gencode=arch=compute_80,code=compute_80)
  elseif(twin IN_LIST GAMMAD_IMAGES)
    gammad_fatbin(${image} -gencode=arch=compute_75,code=compute_75)
  else()
    gammad_fatbin(${image} ${old_cubins} -gencode=arch=compute_75,code=compute_75)
  endif()
endforeach()
gammad_embed_modules(gammad_fatbin PackedFatbin fatbin)
