# The target roplat_cargo, which puts the libraries and the command under ${roplat_built}.

set(ROPLAT_CARGO_PROFILE release CACHE STRING "The cargo profile of the library: release or dev")
set(ROPLAT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(ROPLAT_CARGO_TARGETS "" CACHE STRING "What cargo builds, if more than the options ask for")
find_program(ROPLAT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)

# Each library with its crate, and the library that stands behind roplat::roplat.
set(roplat_names roplat_comm)
set(crates roplat_ffi)
set(roplat_library roplat_comm)
set(selection --no-default-features --package=roplat-ffi --package=roplat-cli)
if(ROPLAT_ENABLE_LINK)
  list(APPEND roplat_names roplat)
  list(APPEND crates roplat_ffi_link)
  set(roplat_library roplat)
  list(APPEND selection --package=roplat-ffi-link)
  if(ROPLAT_ENABLE_MSGS)
    list(REMOVE_ITEM selection --no-default-features)
  endif()
endif()
if(ROPLAT_CARGO_TARGETS)
  set(selection ${ROPLAT_CARGO_TARGETS})
endif()

string(REGEX REPLACE "^dev$" debug folder "${ROPLAT_CARGO_PROFILE}")
set(from "${ROPLAT_CARGO_TARGET_DIR}/${folder}")
set(roplat_built "${PROJECT_BINARY_DIR}")
set(copy COMMAND "${CMAKE_COMMAND}" -E copy_if_different)
set(copies ${copy} "${from}/roplat" "${roplat_built}/bin/roplat")
set(roplat_libraries "")
foreach(name crate IN ZIP_LISTS roplat_names crates)
  set(shared "${roplat_built}/lib/lib${name}.so.${roplat_abi}")
  set(static "${roplat_built}/lib/lib${name}.a")
  list(APPEND roplat_libraries "${shared}" "${static}")
  list(APPEND copies
    ${copy} "${from}/lib${crate}.so" "${shared}" ${copy} "${from}/lib${crate}.a" "${static}")
endforeach()

add_custom_target(roplat_cargo ALL
  COMMAND "${ROPLAT_CARGO}" build --profile "${ROPLAT_CARGO_PROFILE}"
    --target-dir "${ROPLAT_CARGO_TARGET_DIR}" ${selection}
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${roplat_built}/lib" "${roplat_built}/bin"
  ${copies}
  BYPRODUCTS ${roplat_libraries} "${roplat_built}/bin/roplat"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building Roplat with cargo"
  USES_TERMINAL VERBATIM)
