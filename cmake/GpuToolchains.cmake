# Finds what the GPU kernels are built with. Each module of kernels/modules.h is built with native and with software
# conversions, into files such as gamma.fill.native.spv.
foreach(distribution IN LISTS GAMMAD_DISTRIBUTIONS)
  foreach(operation fill each_fill histogram moments)
    list(APPEND GAMMAD_MODULES ${distribution}.${operation})
  endforeach()
endforeach()
set(GAMMAD_MODULE_FOLDER "${PROJECT_BINARY_DIR}/modules")
file(MAKE_DIRECTORY "${GAMMAD_MODULE_FOLDER}")

# Sets `operation` to a module's, and `header` to the file that chooses its distribution.
macro(gammad_split_module module)
  string(REGEX MATCH "(.+)[.](.+)" _ ${module})
  set(header "${GAMMAD_DISTRIBUTION_FOLDER}/${CMAKE_MATCH_1}.h")
  set(operation ${CMAKE_MATCH_2})
endmacro()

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
  if(NOT CUDAToolkit_FOUND)
    message(NOTICE "gammad: no nvcc of CUDA 12 or later was found, so this build leaves NVIDIA GPUs out.")
    set(GAMMAD_WITH_CUDA OFF)
  endif()
endif()
