# The targets that a build tree and an installed package have in common.

# Adds roplat::<choice>, which is roplat::<prefix>static if ROPLAT_STATIC is set, and else
# roplat::<prefix>shared. <stem> is the path of their files, less the extension.
function(_roplat_add_library choice prefix stem abi headers)
  set(shared roplat::${prefix}shared)
  set(static roplat::${prefix}static)
  cmake_path(GET stem FILENAME name)

  add_library(${shared} SHARED IMPORTED ${ARGN})
  set_target_properties(${shared} PROPERTIES
    IMPORTED_LOCATION "${stem}.so.${abi}"
    IMPORTED_SONAME "${name}.so.${abi}")

  add_library(${static} STATIC IMPORTED ${ARGN})
  # A plug-in with the library inside must stay loaded too: the library's threads never end.
  # Without --gc-sections, channels would draw in the Link code that shares their object files.
  set_target_properties(${static} PROPERTIES
    IMPORTED_LOCATION "${stem}.a"
    INTERFACE_LINK_OPTIONS "LINKER:-z,nodelete;LINKER:--gc-sections"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m;rt;util")

  set_target_properties(${shared} ${static} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${headers}")
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(${shared} ${static} PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_17)
  endif()

  add_library(roplat::${choice} INTERFACE IMPORTED ${ARGN})
  if(ROPLAT_STATIC)
    target_link_libraries(roplat::${choice} INTERFACE ${static})
  else()
    target_link_libraries(roplat::${choice} INTERFACE ${shared})
  endif()
endfunction()

# Adds roplat::roplat, roplat::comm and roplat::command. <library> is roplat, or roplat_comm where
# Link is off. A last argument of GLOBAL makes the targets visible in all directories.
function(_roplat_add_targets libraries programs library abi headers)
  _roplat_add_library(roplat "" "${libraries}/lib${library}" ${abi} "${headers}" ${ARGN})
  _roplat_add_library(comm comm_ "${libraries}/libroplat_comm" ${abi} "${headers}" ${ARGN})

  # libroplat has all of libroplat_comm. Where a program gets both, it must come first, or else an
  # error of Link would be set in one library and read from the other.
  foreach(target IN ITEMS roplat::shared roplat::static)
    set_target_properties(${target} PROPERTIES
      INTERFACE_LINK_LIBRARIES_DIRECT ${target}
      INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE "roplat::comm;roplat::comm_shared;roplat::comm_static")
  endforeach()

  add_executable(roplat::command IMPORTED ${ARGN})
  set_target_properties(roplat::command PROPERTIES IMPORTED_LOCATION "${programs}/roplat")
endfunction()
