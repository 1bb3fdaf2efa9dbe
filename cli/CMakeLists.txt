add_library(gammad_cases STATIC bench/cases.cc bench/rates.cc)
target_link_libraries(gammad_cases PUBLIC gammad_client nlohmann_json::nlohmann_json)

add_library(gammad_files STATIC files/binary_array.cc files/input_file.cc files/npy.cc files/number_file.cc
                                files/output_file.cc files/remover.cc files/text_layout.cc files/text_rows.cc
                                files/text_values.cc)
target_link_libraries(gammad_files PUBLIC gammad_kernels)

add_executable(
  gammactl
  gammactl/arguments.cc gammactl/audit.cc gammactl/bench.cc gammactl/call.cc gammactl/devices.cc gammactl/distributions.cc
  gammactl/control.cc gammactl/main.cc gammactl/memory.cc gammactl/model_flags.cc gammactl/parameter_files.cc
  gammactl/parameter_flags.cc gammactl/progress.cc gammactl/report.cc gammactl/sample.cc gammactl/summaries.cc gammactl/verify.cc)
target_link_libraries(gammactl PRIVATE gammad_cases gammad_files gammad_stats CLI11::CLI11)

add_subdirectory(run)
