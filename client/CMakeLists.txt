add_library(
  gammad_client STATIC
  cancellation.cc channel.cc client.cc connection.cc distribution.cc first_contact.cc generator.cc makers.cc nodes.cc
  parameters.cc position.cc request.cc resolver.cc retry.cc summaries.cc
  transport/attempt.cc transport/grpc_attempt.cc transport/import.cc
  transport/local_attempt.cc transport/reader.cc transport/ring_attempt.cc transport/spread_attempt.cc)
add_library(gammad::client ALIAS gammad_client)
target_link_libraries(gammad_client PUBLIC gammad_kernels absl::time PRIVATE gammad_proto_lite gammad_vendors Boost::headers)
if(GAMMAD_WITH_CUDA)
  target_sources(gammad_client PRIVATE transport/import_cuda.cc)
endif()
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_client PRIVATE transport/import_level_zero.cc)
endif()

add_library(
  gammad_checks STATIC
  checks/audit.cc checks/check.cc checks/count_checks.cc checks/extreme_checks.cc checks/fit.cc checks/moment_checks.cc
  checks/order_checks.cc checks/saved_precision.cc checks/score_checks.cc checks/value_checks.cc checks/verify.cc)
target_link_libraries(gammad_checks PUBLIC gammad_client PRIVATE absl::flat_hash_map Boost::headers)

add_library(gammad_cases STATIC bench/cases.cc bench/rates.cc)
target_link_libraries(gammad_cases PUBLIC gammad_client nlohmann_json::nlohmann_json)

add_executable(
  gammactl
  cli/arguments.cc cli/audit.cc cli/bench.cc cli/binary_array.cc cli/devices.cc cli/histogram.cc cli/input_file.cc
  cli/main.cc cli/moments.cc cli/npy.cc cli/number_file.cc cli/output_file.cc cli/parameter_files.cc cli/progress.cc
  cli/report.cc cli/sample.cc cli/text_layout.cc cli/text_rows.cc cli/text_values.cc cli/verify.cc)
target_link_libraries(gammactl PRIVATE gammad_cases gammad_checks CLI11::CLI11)

add_executable(reference_experiment examples/reference_experiment.cc)
target_link_libraries(reference_experiment PRIVATE gammad::client)
