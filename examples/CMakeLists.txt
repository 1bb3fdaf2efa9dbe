# A project of its own, as a simulation's would be:
#   cmake -S examples -B FOLDER -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(gammad_examples LANGUAGES C CXX)
include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()
find_package(gammad REQUIRED)

add_executable(checkpoint_c checkpoint.c)
target_link_libraries(checkpoint_c PRIVATE gammad::c)

find_package(MPI COMPONENTS C)
if(MPI_FOUND)
  add_executable(variance_gamma variance_gamma.cc)
  target_compile_definitions(variance_gamma PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
  target_link_libraries(variance_gamma PRIVATE gammad::client MPI::MPI_C)
endif()

if(TARGET gammad::fortran)
  add_executable(checkpoint_fortran checkpoint.f90)
  target_link_libraries(checkpoint_fortran PRIVATE gammad::fortran)
  add_executable(wear models/wear.f90)
  target_link_libraries(wear PRIVATE gammad::fortran)
endif()
