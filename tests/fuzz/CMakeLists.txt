# Only clang has libFuzzer. Other builds still compile the targets, for the linter.
option(GAMMAD_FUZZ "Link the fuzzers" OFF)
add_custom_target(fuzzers)

# The further arguments are the sources whose coverage guides it.
function(gammad_fuzzer name library)
  if(GAMMAD_FUZZ)
    list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/")
    add_executable(${name} ${name}.cc ${ARGN})
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer)
    # They take the place of the library's own copies.
    target_link_options(${name} PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${name}.cc)
  endif()
  target_link_libraries(${name} PRIVATE ${library})
  add_dependencies(fuzzers ${name})
endfunction()

gammad_fuzzer(request_fuzzer gammad_rpc kernels/summaries/binning.cc kernels/work/elements.cc kernels/work/work.cc proto/convert.cc
              server/rpc/broadcasts.cc server/rpc/requests.cc)
gammad_fuzzer(lease_fuzzer gammad_common common/descriptor_socket.cc)
gammad_fuzzer(npy_fuzzer gammad_kernels cli/files/binary_array.cc cli/files/input_file.cc cli/files/npy.cc
              cli/files/number_file.cc cli/files/text_layout.cc cli/files/text_rows.cc cli/files/text_values.cc)
gammad_fuzzer(model_fuzzer gammad_cpu_engine model/analysis.cc model/builder.cc model/calls.cc model/compile.cc
              model/expressions.cc model/faults.cc model/parse.cc model/program.cc model/tokens.cc
              engine/models/columns.cc engine/models/machine.cc engine/models/values.cc)
