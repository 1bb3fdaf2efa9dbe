add_library(gammad_common STATIC address.cc)
target_link_libraries(gammad_common PUBLIC gammad_options absl::status absl::statusor absl::strings
                                           absl::str_format ${CMAKE_DL_LIBS})
