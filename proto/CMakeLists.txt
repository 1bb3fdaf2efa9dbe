# Adds the code that protoc makes of FILE.proto to a library.
function(gammad_add_proto library file options)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${library}")
  set(generated "${folder}/${file}")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${generated}.pb.cc" "${generated}.pb.h" "${generated}.grpc.pb.cc" "${generated}.grpc.pb.h"
    COMMAND protobuf::protoc "-I${CMAKE_CURRENT_SOURCE_DIR}" "--cpp_out=${options}${folder}" "--grpc_out=${folder}"
            "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>"
            "${CMAKE_CURRENT_SOURCE_DIR}/${file}.proto"
    DEPENDS ${file}.proto
    VERBATIM)
  set_source_files_properties("${generated}.pb.cc" "${generated}.grpc.pb.cc" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${library} PRIVATE "${generated}.pb.cc" "${generated}.grpc.pb.cc")
  target_include_directories(${library} SYSTEM PUBLIC "${folder}")
  target_link_libraries(${library} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
endfunction()

function(gammad_proto_library name options)
  add_library(${name} STATIC convert.cc models.cc summaries.cc tls.cc)
  target_link_libraries(${name} PUBLIC gammad_cpu_engine PRIVATE OpenSSL::SSL)
  gammad_add_proto(${name} gammad/v1/sampler "${options}")
endfunction()

# The daemon needs descriptors for reflection. Clients must have none: Protobuf aborts
# a process in which two libraries register the same file. No program links both.
gammad_proto_library(gammad_proto "")
gammad_proto_library(gammad_proto_lite "lite:")

add_library(gammad_health_proto STATIC)
gammad_add_proto(gammad_health_proto grpc/health/v1/health "")
