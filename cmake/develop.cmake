# Roplat's own C and C++ programs. The Makefile builds them by name.

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# The compiler would keep quiet about the headers of an imported target.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wcast-qual
  -Wundef -Werror "$<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast;-Wextra-semi>")

add_subdirectory(bench/cpp)
add_subdirectory(examples/camera)
add_subdirectory(examples/demo)
add_subdirectory(roplat_cpp/tests)
add_subdirectory(tests/pairs)
add_subdirectory(tests/robot)
add_subdirectory(tests/foreign)
