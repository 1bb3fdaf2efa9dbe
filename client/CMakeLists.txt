add_library(gammad_client STATIC client.cc connection.cc grpc_reader.cc pieces.cc request.cc retry.cc)
add_library(gammad::client ALIAS gammad_client)
target_link_libraries(gammad_client PUBLIC gammad_kernels absl::time PRIVATE gammad_proto)

add_executable(gammactl cli/arguments.cc cli/devices.cc cli/main.cc cli/moments.cc cli/npy.cc cli/output_file.cc
                        cli/progress.cc cli/report.cc cli/sample.cc)
target_link_libraries(gammactl PRIVATE gammad::client CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(reference_experiment examples/reference_experiment.cc)
target_link_libraries(reference_experiment PRIVATE gammad::client)
