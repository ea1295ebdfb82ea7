# roplat::msgs: the built-in messages. protoc's output fits only its own release of libprotobuf,
# so they are built in the user's project, with the user's protobuf.

# Adds roplat::msgs for the .proto files under <directory>. A last argument of GLOBAL makes it
# visible in all directories.
function(_roplat_add_msgs directory)
  set(ROPLAT_PROTO_DIR "${directory}" CACHE INTERNAL "The import path of the built-in messages")
  add_library(roplat::msgs INTERFACE IMPORTED ${ARGN})
  target_link_libraries(roplat::msgs INTERFACE roplat_msgs)
  # By the end of the project it is known whether they are used, and with which protobuf.
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _roplat_build_msgs)
endfunction()

# Sets <result> to the libraries that the targets in and below <directory> link.
function(_roplat_linked_libraries result directory)
  get_directory_property(built DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  get_directory_property(imported DIRECTORY "${directory}" IMPORTED_TARGETS)
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  set(all "")
  foreach(target IN LISTS built imported)
    if(TARGET "${target}")
      get_property(own TARGET "${target}" PROPERTY LINK_LIBRARIES)
      get_property(passed_on TARGET "${target}" PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND all ${own} ${passed_on})
    endif()
  endforeach()
  foreach(child IN LISTS children)
    _roplat_linked_libraries(below "${child}")
    list(APPEND all ${below})
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

function(_roplat_find_protobuf)
  # Only its own package knows a recent protobuf's dependencies. If the project has used CMake's
  # module, in whatever directory, the cache holds its choice.
  if(NOT TARGET protobuf::libprotobuf AND NOT Protobuf_INCLUDE_DIR)
    find_package(Protobuf CONFIG QUIET)
  endif()
  if(NOT TARGET protobuf::libprotobuf)
    find_package(Protobuf MODULE QUIET)
  endif()
  if(NOT TARGET protobuf::libprotobuf OR NOT TARGET protobuf::protoc)
    message(FATAL_ERROR "roplat::msgs needs libprotobuf and protoc. On Debian and Ubuntu: "
      "apt-get install libprotobuf-dev protobuf-compiler")
  endif()
endfunction()

function(_roplat_build_msgs)
  _roplat_linked_libraries(linked "${CMAKE_SOURCE_DIR}")
  if(TARGET roplat_msgs OR NOT linked MATCHES "roplat::msgs")
    return()
  endif()
  _roplat_find_protobuf()

  set(directory "${CMAKE_BINARY_DIR}/roplat_msgs")
  file(MAKE_DIRECTORY "${directory}")
  file(GLOB_RECURSE protos RELATIVE "${ROPLAT_PROTO_DIR}" "${ROPLAT_PROTO_DIR}/openember/*.proto")
  list(TRANSFORM protos PREPEND "${ROPLAT_PROTO_DIR}/" OUTPUT_VARIABLE inputs)
  list(TRANSFORM protos REPLACE "proto$" pb.cc OUTPUT_VARIABLE sources)
  list(TRANSFORM protos REPLACE "proto$" pb.h OUTPUT_VARIABLE headers)
  set(outputs ${sources} ${headers})
  list(TRANSFORM outputs PREPEND "${directory}/")
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc "--cpp_out=${directory}" ${protos}
    DEPENDS protobuf::protoc ${inputs}
    WORKING_DIRECTORY "${ROPLAT_PROTO_DIR}"
    COMMENT "Generating Roplat's built-in messages"
    VERBATIM)

  # The project's warnings and linters are not meant for protoc's output.
  add_library(roplat_msgs STATIC EXCLUDE_FROM_ALL ${outputs})
  target_include_directories(roplat_msgs SYSTEM PUBLIC "${directory}")
  target_link_libraries(roplat_msgs PUBLIC protobuf::libprotobuf)
  target_compile_features(roplat_msgs PUBLIC cxx_std_17)
  target_compile_options(roplat_msgs PRIVATE -w)
  set_target_properties(roplat_msgs PROPERTIES
    POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF CXX_CLANG_TIDY "")
endfunction()
