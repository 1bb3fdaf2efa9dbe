add_library(gammad_common STATIC address.cc descriptor_socket.cc token_file.cc)
target_link_libraries(gammad_common PUBLIC gammad_options absl::status absl::statusor absl::strings absl::str_format
                                           absl::time Boost::headers ${CMAKE_DL_LIBS})

# The vendors' APIs, for their backends and for the client's importers.
add_library(gammad_vendors INTERFACE)
target_compile_definitions(gammad_vendors INTERFACE GAMMAD_WITH_LEVEL_ZERO=$<BOOL:${GAMMAD_WITH_LEVEL_ZERO}>
                                                    GAMMAD_WITH_CUDA=$<BOOL:${GAMMAD_WITH_CUDA}>)
function(gammad_vendor name source headers)
  add_library(${name} STATIC ${source})
  target_include_directories(${name} SYSTEM PUBLIC ${headers})
  target_link_libraries(${name} PUBLIC gammad_common)
  target_link_libraries(gammad_vendors INTERFACE ${name})
endfunction()
if(GAMMAD_WITH_LEVEL_ZERO)
  gammad_vendor(gammad_ze_api level_zero/ze_api.cc "${LEVEL_ZERO_INCLUDE_DIR}")
endif()
if(GAMMAD_WITH_CUDA)
  gammad_vendor(gammad_cuda_api cuda/cuda_api.cc "${CUDAToolkit_INCLUDE_DIRS}")
endif()
