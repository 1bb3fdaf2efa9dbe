add_library(gammad_common STATIC address.cc cancellation.cc cgroup.cc descriptor_socket.cc token_file.cc)
target_link_libraries(gammad_common PUBLIC gammad_options absl::status absl::statusor absl::strings absl::str_format
                                           absl::time Boost::headers ${CMAKE_DL_LIBS})
