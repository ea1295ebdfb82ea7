# What is installed. No file names the prefix, so it can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/roplat")
configure_package_config_file(cmake/roplatConfig.cmake.in package/roplatConfig.cmake
  INSTALL_DESTINATION "${package}"
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR
  NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/roplatConfigVersion.cmake COMPATIBILITY SameMinorVersion)

file(RELATIVE_PATH libdir_to_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/roplat.pc.in package/roplat.pc @ONLY)
file(CREATE_LINK "${roplat_soname}" "${PROJECT_BINARY_DIR}/package/libroplat.so" SYMBOLIC)

install(DIRECTORY roplat-ffi/include/ roplat_cpp/include/ TYPE INCLUDE)
install(FILES ${roplat_libraries} "${PROJECT_BINARY_DIR}/package/libroplat.so" TYPE LIB)
install(PROGRAMS "${roplat_built}/bin/roplat" TYPE BIN)
install(FILES "${PROJECT_BINARY_DIR}/package/roplat.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES
  "${PROJECT_BINARY_DIR}/package/roplatConfig.cmake"
  "${PROJECT_BINARY_DIR}/package/roplatConfigVersion.cmake"
  cmake/roplatTargets.cmake cmake/roplatMessages.cmake
  DESTINATION "${package}")
