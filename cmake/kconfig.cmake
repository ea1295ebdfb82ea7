# Sets ROPLAT_ENABLE_LINK and ROPLAT_ENABLE_MSGS from a .config, where it speaks of them.

set(ROPLAT_KCONFIG "" CACHE FILEPATH "A Kconfig .config [default: the top project's, if it has one]")

# Sets <option> to the last value of <symbol> in <text>, if there is one.
function(_roplat_read_symbol option symbol text)
  set(name "CONFIG_${symbol}")
  string(REGEX MATCHALL "\n[ \t]*(${name}[ \t]*=[^\n#]*|#[ \t]*${name} is not set)" lines "${text}")
  foreach(line IN LISTS lines)
    string(STRIP "${line}" line)
    if(line MATCHES "=[ \t]*[yY]$")
      set(${option} ON PARENT_SCOPE)
    elseif(line MATCHES "^#|=[ \t]*[nN]$")
      set(${option} OFF PARENT_SCOPE)
    else()
      message(FATAL_ERROR "${config}: expected ${name}=y or =n, but found: ${line}")
    endif()
  endforeach()
endfunction()

set(config "${CMAKE_SOURCE_DIR}/.config")
if(ROPLAT_KCONFIG)
  cmake_path(ABSOLUTE_PATH ROPLAT_KCONFIG BASE_DIRECTORY "${CMAKE_SOURCE_DIR}"
    OUTPUT_VARIABLE config)
endif()
if(NOT EXISTS "${config}" OR IS_DIRECTORY "${config}")
  if(ROPLAT_KCONFIG)
    message(FATAL_ERROR "ROPLAT_KCONFIG names no file: ${config}")
  endif()
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${config}")
file(READ "${config}" text)
string(ASCII 239 187 191 byte_order_mark)
string(ASCII 194 160 no_break_space)
string(REGEX REPLACE "${byte_order_mark}|${no_break_space}" " " text "${text}")
string(REPLACE "\r" "\n" text "\n${text}")

set(transport ON)
_roplat_read_symbol(transport OPENEMBER_COMPONENT_TRANSPORT "${text}")
_roplat_read_symbol(ROPLAT_ENABLE_LINK OPENEMBER_ENABLE_LINK "${text}")
_roplat_read_symbol(ROPLAT_ENABLE_MSGS OPENEMBER_ENABLE_MSGS "${text}")
# Kconfig leaves out a symbol whose dependency is off.
if(NOT transport)
  set(ROPLAT_ENABLE_LINK OFF)
endif()
message(STATUS "Roplat, from ${config}: Link ${ROPLAT_ENABLE_LINK}, messages ${ROPLAT_ENABLE_MSGS}")
