# What is installed. No file names the prefix, so it can be moved.
# roplat_py/sdk lays out the same tree in a wheel.

include(GNUInstallDirs)

file(RELATIVE_PATH roplat_libdir_to_bindir
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH roplat_libdir_to_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")

set(staged "${PROJECT_BINARY_DIR}/package")
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/roplat")
foreach(file IN ITEMS roplatConfig.cmake roplatConfigVersion.cmake)
  configure_file(cmake/${file}.in "${staged}/${file}" @ONLY)
  install(FILES "${staged}/${file}" DESTINATION "${package}")
endforeach()
install(FILES cmake/roplatTargets.cmake cmake/roplatMessages.cmake cmake/roplatProtobuf.cmake
  DESTINATION "${package}")

foreach(file IN ITEMS roplat.pc roplat-comm.pc)
  configure_file(cmake/${file}.in "${staged}/${file}" @ONLY)
  install(FILES "${staged}/${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()

foreach(name IN LISTS roplat_names)
  file(CREATE_LINK lib${name}.so.${roplat_abi} "${staged}/lib${name}.so" SYMBOLIC)
  install(FILES "${staged}/lib${name}.so" TYPE LIB)
endforeach()
install(FILES ${roplat_libraries} TYPE LIB)
install(PROGRAMS "${roplat_built}/bin/roplat" TYPE BIN)

install(DIRECTORY roplat-ffi/include/ roplat_cpp/include/ TYPE INCLUDE)
if(ROPLAT_ENABLE_MSGS)
  install(DIRECTORY roplat/proto/openember DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/roplat/proto")
endif()
