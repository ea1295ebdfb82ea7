# roplat_generate_messages(<target> <file.rs>... [PYTHON <dir>])
#
# Generates FILE.h from each FILE.rs, and adds the headers to <target> and to whatever links it.
# With PYTHON it also writes FILE.py into <dir>, which is relative to the current binary directory.
function(roplat_generate_messages target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PYTHON "")
  if(NOT TARGET "${target}" OR NOT arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "Usage: roplat_generate_messages(<existing target> <file.rs>... [PYTHON <dir>])")
  endif()

  set(directory "${CMAKE_CURRENT_BINARY_DIR}/roplat_messages/${target}")
  set(files "")
  set(headers "")
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file STEM LAST_ONLY stem)
    list(APPEND files "${file}")
    list(APPEND headers "${directory}/${stem}.h")
  endforeach()
  set(python "")
  if(DEFINED arg_PYTHON)
    cmake_path(ABSOLUTE_PATH arg_PYTHON BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    set(python --python "${arg_PYTHON}")
  endif()

  # It runs with each build, and touches only what changes.
  list(GET headers 0 first)
  cmake_path(GET first STEM LAST_ONLY stem)
  string(MAKE_C_IDENTIFIER "${stem}" stem)
  set(generator "${target}_roplat_${stem}")
  add_custom_target("${generator}" ALL
    COMMAND roplat::command gen ${files} --cpp "${directory}" ${python}
    BYPRODUCTS ${headers}
    COMMENT "Generating the messages of ${target}"
    VERBATIM)
  add_dependencies("${generator}" roplat::command)
  add_dependencies("${target}" "${generator}")

  get_target_property(type "${target}" TYPE)
  set(scope PUBLIC)
  if(type STREQUAL INTERFACE_LIBRARY)
    set(scope INTERFACE)
  endif()
  target_include_directories("${target}" ${scope} "$<BUILD_INTERFACE:${directory}>")
endfunction()
