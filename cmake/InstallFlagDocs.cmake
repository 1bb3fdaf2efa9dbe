# Runs at install time. Puts what `program` says of its flags at the prefix's paths `man` and `bash`, by way of `work`.
# Two installs may run at once.
string(RANDOM unique)
string(APPEND work "-${unique}")
foreach(kind man bash)
  execute_process(COMMAND "${program}" --describe-flags ${kind} OUTPUT_FILE "${work}" COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX "${${kind}}" OUTPUT_VARIABLE path)
  cmake_path(GET path PARENT_PATH parent)
  cmake_path(GET path FILENAME name)
  file(INSTALL "${work}" DESTINATION "${parent}" RENAME "${name}")
  file(REMOVE "${work}")
endforeach()
