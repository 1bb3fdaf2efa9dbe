find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(bindings arguments.cc audit.cc bit_generator.cc client.cc core.cc draw.cc launch.cc link.cc model.cc native.cc pullback.cc request.cc rng.cc summaries.cc tensors.cc workers.cc xla.cc)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${bindings})
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
set(modules _core)

# A Python prefers the module of its own version, which is quicker.
set(GAMMAD_ABI3_HEADERS "" CACHE PATH "Python 3.12's headers, for a second module that any later Python loads")
if(EXISTS "${GAMMAD_ABI3_HEADERS}/Python.h")
  add_library(_core_abi3 MODULE ${bindings} "${NB_DIR}/src/nb_combined.cpp")
  set_source_files_properties("${NB_DIR}/src/nb_combined.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS
                              "NB_BUILD;NB_COMPACT_ASSERTIONS" COMPILE_OPTIONS "-w;-fno-strict-aliasing")
  set_target_properties(_core_abi3 PROPERTIES PREFIX "" OUTPUT_NAME _core.abi3 CXX_VISIBILITY_PRESET hidden
                                              EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(_core_abi3 PRIVATE Py_LIMITED_API=0x030C0000)
  target_include_directories(_core_abi3 SYSTEM PRIVATE "${GAMMAD_ABI3_HEADERS}" "${NB_DIR}/include"
                                                       "${NB_DIR}/ext/robin_map/include")
  list(APPEND modules _core_abi3)
endif()

set(package "${PROJECT_BINARY_DIR}/python/gammad")
foreach(module IN LISTS modules)
  target_link_libraries(${module} PRIVATE gammad_rng gammad_stats gammad_proto_lite)
  # So that it shares no symbol with grpcio, PyTorch or another copy of the client.
  target_link_options(${module} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
endforeach()

# The SYCL bridge's source, which gammad/sycl.py compiles.
configure_file(../../engine/sycl/bridge.cc "${package}/bridge/bridge.cc" COPYONLY)
foreach(header device_queue.h sycl.hpp sycl_bridge.h)
  configure_file(../../include/gammad/${header} "${package}/bridge/gammad/${header}" COPYONLY)
endforeach()

install(TARGETS ${modules} DESTINATION gammad COMPONENT wheel EXCLUDE_FROM_ALL)
install(DIRECTORY "${package}/bridge" DESTINATION gammad COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS ${GAMMAD_PROGRAMS} DESTINATION gammad/bin COMPONENT wheel EXCLUDE_FROM_ALL)

# The same package, from links, for PYTHONPATH=build/python.
file(GLOB_RECURSE old_links "${package}/*.py")
foreach(link IN LISTS old_links)
  if(NOT EXISTS "${link}")
    file(REMOVE "${link}")
  endif()
endforeach()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/gammad" gammad/*.py)
foreach(source IN LISTS sources)
  gammad_link("${CMAKE_CURRENT_SOURCE_DIR}/gammad/${source}" "${package}/${source}")
endforeach()
gammad_link("${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin")
foreach(bridge IN LISTS GAMMAD_SYCL_BRIDGES)
  install(TARGETS ${bridge} DESTINATION gammad COMPONENT wheel EXCLUDE_FROM_ALL)
  add_dependencies(_core ${bridge})
endforeach()
