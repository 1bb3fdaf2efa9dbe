add_library(gammad_model STATIC analysis.cc builder.cc calls.cc compile.cc expressions.cc faults.cc parse.cc program.cc tokens.cc)
target_link_libraries(gammad_model PUBLIC gammad_kernels)
