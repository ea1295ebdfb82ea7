# Builds the C libraries and the command with cargo, for add_subdirectory or to install them.
cmake_minimum_required(VERSION 3.21...4.0)

file(STRINGS Cargo.toml roplat_version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" roplat_version "${roplat_version}")
project(roplat VERSION ${roplat_version} LANGUAGES C CXX)
set(roplat_abi "${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")

option(ROPLAT_ENABLE_LINK "Build Link, and with it zenoh" ON)
option(ROPLAT_ENABLE_MSGS "Build the built-in protobuf messages, and what rests on them" ON)
option(ROPLAT_STATIC "Make roplat::roplat and roplat::comm the static libraries" OFF)
option(ROPLAT_DEVELOP "Add Roplat's own tests, examples and benchmarks" OFF)
option(ROPLAT_INSTALL "Install Roplat" ${PROJECT_IS_TOP_LEVEL})

include(cmake/kconfig.cmake)
include(cmake/cargo.cmake)
include(cmake/roplatTargets.cmake)
include(cmake/roplatMessages.cmake)
include(cmake/roplatProtobuf.cmake)

_roplat_add_targets("${roplat_built}/lib" "${roplat_built}/bin" ${roplat_library} ${roplat_abi}
  "${PROJECT_SOURCE_DIR}/roplat-ffi/include;${PROJECT_SOURCE_DIR}/roplat_cpp/include" GLOBAL)
foreach(target IN ITEMS shared static comm_shared comm_static command)
  add_dependencies(roplat::${target} roplat_cargo)
endforeach()
if(ROPLAT_ENABLE_MSGS)
  _roplat_add_msgs("${PROJECT_SOURCE_DIR}/roplat/proto" GLOBAL)
endif()

if(ROPLAT_INSTALL)
  include(cmake/install.cmake)
endif()
if(ROPLAT_DEVELOP)
  include(cmake/develop.cmake)
endif()
