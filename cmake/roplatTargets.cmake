# The targets that a build tree and an installed package have in common.

# Adds roplat::shared, roplat::static, roplat::command and roplat::roplat, which is the static
# library if ROPLAT_STATIC is set. A last argument of GLOBAL makes them visible in all directories.
function(_roplat_add_targets libraries programs soname headers)
  add_library(roplat::shared SHARED IMPORTED ${ARGN})
  set_target_properties(roplat::shared PROPERTIES
    IMPORTED_LOCATION "${libraries}/${soname}"
    IMPORTED_SONAME "${soname}")

  add_library(roplat::static STATIC IMPORTED ${ARGN})
  # A plug-in with the library inside must stay loaded too: the library's threads never end.
  set_target_properties(roplat::static PROPERTIES
    IMPORTED_LOCATION "${libraries}/libroplat.a"
    INTERFACE_LINK_OPTIONS "LINKER:-z,nodelete"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m;rt;util")

  set_target_properties(roplat::shared roplat::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${headers}")
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(roplat::shared roplat::static PROPERTIES
      INTERFACE_COMPILE_FEATURES cxx_std_17)
  endif()

  add_library(roplat::roplat INTERFACE IMPORTED ${ARGN})
  if(ROPLAT_STATIC)
    target_link_libraries(roplat::roplat INTERFACE roplat::static)
  else()
    target_link_libraries(roplat::roplat INTERFACE roplat::shared)
  endif()

  add_executable(roplat::command IMPORTED ${ARGN})
  set_target_properties(roplat::command PROPERTIES IMPORTED_LOCATION "${programs}/roplat")
endfunction()
