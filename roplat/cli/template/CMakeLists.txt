cmake_minimum_required(VERSION 3.21)
project(@NAME@ LANGUAGES C CXX)

# The Python package brings the C++ headers and libraries.
find_package(roplat REQUIRED)

add_executable(controller src/controller.cpp)
target_link_libraries(controller PRIVATE roplat::roplat) # roplat::comm is smaller, without Link
roplat_generate_messages(controller src/messages.rs PYTHON python)
