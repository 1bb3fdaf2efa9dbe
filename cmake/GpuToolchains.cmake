# Finds what the GPU kernels are built with, and lists the images of kernels/gpu/modules.h, such as gamma.fill.native.
foreach(operation fill each_fill histogram moments)
  list(APPEND GAMMAD_IMAGES gamma.${operation}.native gamma.${operation}.software)
endforeach()
list(APPEND GAMMAD_IMAGES gamma.stored.software gamma.columns.software)
foreach(distribution IN LISTS GAMMAD_DISTRIBUTIONS)
  if(GAMMAD_KIND_${distribution} MATCHES Rows)
    list(APPEND GAMMAD_IMAGES ${distribution}.rows_fill.software)
  elseif(GAMMAD_KIND_${distribution} STREQUAL Function)
    list(APPEND GAMMAD_IMAGES ${distribution}.strided_fill.software)
  else()
    list(APPEND GAMMAD_IMAGES ${distribution}.loaded_fill.software ${distribution}.strided_fill.software
         ${distribution}.listed_fill.software)
  endif()
endforeach()

set(GAMMAD_MODULES_FROM "" CACHE PATH "The modules folder of another build of the same sources, to take the GPU kernels from")
set(GAMMAD_MODULE_FOLDER "${PROJECT_BINARY_DIR}/modules")
if(GAMMAD_MODULES_FROM)
  set(GAMMAD_MODULE_FOLDER "${GAMMAD_MODULES_FROM}")
endif()
file(MAKE_DIRECTORY "${GAMMAD_MODULE_FOLDER}")

# Sets `choice` to the compiler's flags that choose an image, and `sources` to the files that it is made of, beside the
# vendor's own.
function(gammad_choose_image image)
  string(REGEX MATCH "(.+)[.](.+)[.](.+)" _ ${image})
  set(root "${PROJECT_SOURCE_DIR}")
  set(header "${GAMMAD_DISTRIBUTION_FOLDER}/${CMAKE_MATCH_1}.h")
  set(entry kernels/gpu/entry/${CMAKE_MATCH_2}-inl.h)
  string(COMPARE EQUAL ${CMAKE_MATCH_3} native native)
  set(choice "-I${root}" "-I${root}/include" -DGAMMAD_NATIVE_CONVERSIONS=${native} "-DGAMMAD_ENTRY_POINTS=\"${entry}\""
             -include "${header}" PARENT_SCOPE)
  if(CMAKE_MATCH_2 STREQUAL columns)
    file(GLOB own "${root}/kernels/columns/*-inl.h")
  endif()
  set(sources "${header}" "${root}/${entry}" "${root}/kernels/distributions/${CMAKE_MATCH_1}-inl.h" ${own}
      ${GAMMAD_KERNEL_HEADERS} PARENT_SCOPE)
endfunction()

option(GAMMAD_WITH_LEVEL_ZERO "Build the Level Zero backend" ON)
if(GAMMAD_WITH_LEVEL_ZERO)
  find_path(LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h)
  find_program(GAMMAD_CLANG clang-15)
  # conda-forge's has no suffix, and lies beside its clang.
  cmake_path(GET GAMMAD_CLANG PARENT_PATH llvm)
  find_program(GAMMAD_LLVM_OPT opt-15)
  find_program(GAMMAD_LLVM_OPT opt PATHS "${llvm}" NO_DEFAULT_PATH)
  find_program(GAMMAD_LLVM_SPIRV llvm-spirv-15)
  foreach(needed LEVEL_ZERO_INCLUDE_DIR GAMMAD_CLANG GAMMAD_LLVM_OPT GAMMAD_LLVM_SPIRV)
    if(NOT EXISTS "${${needed}}")
      message(FATAL_ERROR "The Level Zero backend needs ${needed}. Install libze-dev, clang-15, llvm-15 and "
                          "llvm-spirv-15, or leave Intel GPUs out with -DGAMMAD_WITH_LEVEL_ZERO=OFF.")
    endif()
  endforeach()
endif()

option(GAMMAD_WITH_CUDA "Build the CUDA backend if nvcc is found" ON)
if(GAMMAD_WITH_CUDA)
  # Told of 3.25, CMake 3.25.1 stops for want of nvToolsExt, which CUDA has dropped.
  set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
  find_package(CUDAToolkit 12 QUIET)
  if(NOT CUDAToolkit_FOUND AND SKBUILD)
    # pip has brought nvcc, in a layout that CMake does not know.
    execute_process(COMMAND "${Python_EXECUTABLE}" -c "import nvidia.cu13 as cuda; print(cuda.__path__[0], end='')"
                    OUTPUT_VARIABLE toolkit ERROR_QUIET)
    if(toolkit AND EXISTS "${toolkit}/bin/nvcc")
      set(CUDAToolkit_FOUND TRUE)
      set(CUDAToolkit_VERSION 13)
      set(CUDAToolkit_NVCC_EXECUTABLE "${toolkit}/bin/nvcc")
      set(CUDAToolkit_INCLUDE_DIRS "${toolkit}/include")
    endif()
  endif()
  if(NOT CUDAToolkit_FOUND)
    message(NOTICE "gammad: no nvcc of CUDA 12 or later was found, so this build leaves NVIDIA GPUs out.")
    set(GAMMAD_WITH_CUDA OFF)
  endif()
endif()

option(GAMMAD_WITH_HIP "Build the HIP backend if a clang for AMD's GPUs is found" ON)
# They make a bare code object, with nothing of ROCm's or of the host's.
set(GAMMAD_HIP_FLAGS -x hip -c --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -nostdlibinc -ffreestanding
                     -mcode-object-version=5 -fuse-cuid=none)

# It must know the GPUs and have its lld. An older clang's square root may not be correctly rounded.
function(gammad_check_hip_clang fits clang)
  set(probe "${PROJECT_BINARY_DIR}/hip_probe")
  file(WRITE "${probe}.hip" "static_assert(__clang_major__ >= 19);\n")
  execute_process(COMMAND "${clang}" ${GAMMAD_HIP_FLAGS} -std=c++17 --offload-arch=gfx942 "${probe}.hip" -o "${probe}.hsaco"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${fits} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(GAMMAD_WITH_HIP)
  find_program(GAMMAD_HIP_CLANG NAMES clang-19 clang-20 clang-21 clang-22 amdclang clang PATHS ENV ROCM_PATH /opt/rocm
               PATH_SUFFIXES bin llvm/bin VALIDATOR gammad_check_hip_clang)
  if(NOT GAMMAD_HIP_CLANG)
    message(NOTICE "gammad: no clang 19 or later with its lld was found, so this build leaves AMD GPUs out.")
    set(GAMMAD_WITH_HIP OFF)
  endif()
endif()
