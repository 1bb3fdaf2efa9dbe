set(GAMMAD_CUDA_ARCHITECTURES "80;90" CACHE STRING "The SM versions that get a cubin. Later ones compile the PTX.")

function(gammad_fatbin output native)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -fatbin -std=c++17 --fmad=false -Xfatbin=-compress=false
            -Werror=all-warnings ${ARGN} "-I${PROJECT_SOURCE_DIR}" -DGAMMAD_NATIVE_CONVERSIONS=${native}
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu" -o "${output}"
    DEPENDS kernels.cu ${GAMMAD_KERNEL_HEADERS}
    VERBATIM)
endfunction()

list(TRANSFORM GAMMAD_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0" OUTPUT_VARIABLE cubins)
# Native bf16 needs sm_80. The other module serves sm_75, and any device whose
# own conversions fail the known answers.
gammad_fatbin("${GAMMAD_FATBIN_NATIVE}" 1 ${cubins} -gencode=arch=compute_80,code=compute_80)
gammad_fatbin("${GAMMAD_FATBIN_SOFTWARE}" 0 -gencode=arch=compute_75,code=compute_75)
add_library(gammad_fatbin STATIC)
gammad_embed(gammad_fatbin FatbinNative "${GAMMAD_FATBIN_NATIVE}")
gammad_embed(gammad_fatbin FatbinSoftware "${GAMMAD_FATBIN_SOFTWARE}")
