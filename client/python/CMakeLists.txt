find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE arguments.cc audit.cc client.cc core.cc rng.cc summaries.cc xla.cc)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(_core PRIVATE gammad_rng gammad_stats)
# So that it shares no symbol with grpcio, PyTorch or another copy of the client.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS _core DESTINATION gammad COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS ${GAMMAD_PROGRAMS} DESTINATION gammad/bin COMPONENT wheel EXCLUDE_FROM_ALL)

# The same package, from links, for PYTHONPATH=build/python.
set(package "${PROJECT_BINARY_DIR}/python/gammad")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB_RECURSE old_links "${package}/*.py")
file(REMOVE "${package}/bin" ${old_links})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/gammad" gammad/*.py)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY "${package}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/gammad/${source}" "${package}/${source}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)
foreach(bridge IN LISTS GAMMAD_SYCL_BRIDGES)
  install(TARGETS ${bridge} DESTINATION gammad COMPONENT wheel EXCLUDE_FROM_ALL)
  add_custom_target(${bridge}_in_package COMMAND "${CMAKE_COMMAND}" -E copy_if_different $<TARGET_FILE:${bridge}> "${package}")
  add_dependencies(${bridge}_in_package ${bridge})
  add_dependencies(_core ${bridge}_in_package)
endforeach()
