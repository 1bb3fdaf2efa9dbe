function(gammad_proto_library name options)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set(generated "${folder}/gammad/v1/sampler")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${generated}.pb.cc" "${generated}.pb.h" "${generated}.grpc.pb.cc" "${generated}.grpc.pb.h"
    COMMAND protobuf::protoc "-I${CMAKE_CURRENT_SOURCE_DIR}" "--cpp_out=${options}${folder}" "--grpc_out=${folder}"
            "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>"
            "${CMAKE_CURRENT_SOURCE_DIR}/gammad/v1/sampler.proto"
    DEPENDS gammad/v1/sampler.proto
    VERBATIM)
  set_source_files_properties("${generated}.pb.cc" "${generated}.grpc.pb.cc" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_library(${name} STATIC convert.cc tls.cc "${generated}.pb.cc" "${generated}.grpc.pb.cc")
  target_include_directories(${name} SYSTEM PUBLIC "${folder}")
  target_link_libraries(${name} PUBLIC gammad_kernels gRPC::grpc++ protobuf::libprotobuf PRIVATE OpenSSL::SSL)
endfunction()

# The daemon needs descriptors for reflection. Clients must have none: Protobuf aborts
# a process in which two libraries register the same file. No program links both.
gammad_proto_library(gammad_proto "")
gammad_proto_library(gammad_proto_lite "lite:")
