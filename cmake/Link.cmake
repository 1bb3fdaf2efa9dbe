# Makes a symbolic link. One that is there stays, since a program may be using it.
function(gammad_link target link)
  if(NOT EXISTS "${link}")
    cmake_path(GET link PARENT_PATH folder)
    file(MAKE_DIRECTORY "${folder}")
    file(CREATE_LINK "${target}" "${link}" SYMBOLIC)
  endif()
endfunction()
