set(generated "${CMAKE_CURRENT_BINARY_DIR}/gammad/v1/sampler")
add_custom_command(
  OUTPUT "${generated}.pb.cc" "${generated}.pb.h" "${generated}.grpc.pb.cc" "${generated}.grpc.pb.h"
  COMMAND protobuf::protoc "-I${CMAKE_CURRENT_SOURCE_DIR}" "--cpp_out=${CMAKE_CURRENT_BINARY_DIR}"
          "--grpc_out=${CMAKE_CURRENT_BINARY_DIR}" "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>"
          "${CMAKE_CURRENT_SOURCE_DIR}/gammad/v1/sampler.proto"
  DEPENDS gammad/v1/sampler.proto
  VERBATIM)

add_library(gammad_proto STATIC convert.cc tls.cc "${generated}.pb.cc" "${generated}.grpc.pb.cc")
target_include_directories(gammad_proto SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(gammad_proto PUBLIC gammad_kernels gRPC::grpc++ protobuf::libprotobuf PRIVATE OpenSSL::SSL)
set_source_files_properties("${generated}.pb.cc" "${generated}.grpc.pb.cc" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
