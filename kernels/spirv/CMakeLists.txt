# Clang's own -O2 leaves blocks out of dominance order and forms vector
# intrinsics, neither of which the translator can express. These passes only
# flatten the code; the device's compiler does the rest. A loop with any
# metadata makes the translator add such blocks too, hence -fno-finite-loops.
set(passes
    "cgscc(inline),function(sroa,early-cse,simplifycfg,instcombine,loop(loop-unroll-full),sroa,early-cse,instcombine,simplifycfg,adce),globaldce"
)

function(gammad_spirv_module image)
  if(GAMMAD_MODULES_FROM)
    return()
  endif()
  gammad_choose_image(${image})
  set(output "${GAMMAD_MODULE_FOLDER}/${image}.spv")
  # The translator makes invalid SPIR-V of a switch whose cases share a block.
  add_custom_command(
    OUTPUT "${output}"
    BYPRODUCTS "${output}.raw.bc" "${output}.bc"
    COMMAND "${GAMMAD_CLANG}" -c -emit-llvm -target spir64 -cl-std=clc++2021 -Xclang -no-opaque-pointers -O2 -Xclang
            -disable-llvm-passes -fno-finite-loops -ffp-contract=off -Wall -Werror ${choice}
            "${CMAKE_CURRENT_SOURCE_DIR}/module.clcpp" -o "${output}.raw.bc"
    COMMAND "${GAMMAD_LLVM_OPT}" -opaque-pointers=0 "-passes=${passes},function(lowerswitch)"
            "${output}.raw.bc" -o "${output}.bc"
    COMMAND "${GAMMAD_LLVM_SPIRV}" --spirv-max-version=1.2 --spirv-fp-contract=off
            --spirv-ext=+SPV_INTEL_bfloat16_conversion "${output}.bc" -o "${output}"
    DEPENDS module.clcpp vendor.h ${sources}
    VERBATIM)
endfunction()

foreach(image IN LISTS GAMMAD_IMAGES)
  gammad_spirv_module(${image})
endforeach()
gammad_embed_modules(gammad_spirv PackedSpirv spv)
