# Clang's own -O2 leaves blocks out of dominance order and forms vector
# intrinsics, neither of which the translator can express. These passes only
# flatten the code; the device's compiler does the rest.
set(passes
    "cgscc(inline),function(sroa,early-cse,simplifycfg,instcombine,loop(loop-unroll-full),sroa,early-cse,instcombine,simplifycfg,adce),globaldce"
)

function(gammad_spirv_module output native)
  add_custom_command(
    OUTPUT "${output}"
    BYPRODUCTS "${output}.raw.bc" "${output}.bc"
    COMMAND "${GAMMAD_CLANG}" -c -emit-llvm -target spir64 -cl-std=clc++2021 -Xclang -no-opaque-pointers -O2 -Xclang
            -disable-llvm-passes -ffp-contract=off -Wall -Werror "-I${PROJECT_SOURCE_DIR}"
            -DGAMMAD_NATIVE_CONVERSIONS=${native} "${CMAKE_CURRENT_SOURCE_DIR}/kernels.clcpp" -o "${output}.raw.bc"
    COMMAND "${GAMMAD_LLVM_OPT}" -opaque-pointers=0 "-passes=${passes}" "${output}.raw.bc" -o "${output}.bc"
    COMMAND "${GAMMAD_LLVM_SPIRV}" --spirv-max-version=1.2 --spirv-fp-contract=off
            --spirv-ext=+SPV_INTEL_bfloat16_conversion "${output}.bc" -o "${output}"
    DEPENDS kernels.clcpp ${GAMMAD_KERNEL_HEADERS}
    VERBATIM)
endfunction()

gammad_spirv_module("${GAMMAD_SPIRV_NATIVE}" 1)
gammad_spirv_module("${GAMMAD_SPIRV_SOFTWARE}" 0)
add_library(gammad_spirv STATIC)
gammad_embed(gammad_spirv SpirvNative "${GAMMAD_SPIRV_NATIVE}")
gammad_embed(gammad_spirv SpirvSoftware "${GAMMAD_SPIRV_SOFTWARE}")
