# The target roplat_cargo, which puts the libraries and the command under ${roplat_built}.

set(ROPLAT_CARGO_PROFILE release CACHE STRING "The cargo profile of the library: release or dev")
set(ROPLAT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(ROPLAT_CARGO_TARGETS "--package=roplat-ffi;--package=roplat-cli;--no-default-features"
  CACHE STRING "What cargo builds")
find_program(ROPLAT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)

string(REGEX REPLACE "^dev$" debug folder "${ROPLAT_CARGO_PROFILE}")
set(from "${ROPLAT_CARGO_TARGET_DIR}/${folder}")
set(roplat_built "${PROJECT_BINARY_DIR}")
set(roplat_soname "libroplat.so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
set(roplat_libraries "${roplat_built}/lib/${roplat_soname}" "${roplat_built}/lib/libroplat.a")
set(copy "${CMAKE_COMMAND}" -E copy_if_different)

add_custom_target(roplat_cargo ALL
  COMMAND "${ROPLAT_CARGO}" build --profile "${ROPLAT_CARGO_PROFILE}"
    --target-dir "${ROPLAT_CARGO_TARGET_DIR}" ${ROPLAT_CARGO_TARGETS}
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${roplat_built}/lib" "${roplat_built}/bin"
  COMMAND ${copy} "${from}/libroplat_ffi.so" "${roplat_built}/lib/${roplat_soname}"
  COMMAND ${copy} "${from}/libroplat_ffi.a" "${roplat_built}/lib/libroplat.a"
  COMMAND ${copy} "${from}/roplat" "${roplat_built}/bin/roplat"
  BYPRODUCTS ${roplat_libraries} "${roplat_built}/bin/roplat"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building Roplat with cargo"
  USES_TERMINAL VERBATIM)
