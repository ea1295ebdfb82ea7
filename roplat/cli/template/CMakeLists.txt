cmake_minimum_required(VERSION 3.21)
project(@NAME@ LANGUAGES C CXX)

# The Python package in .venv brings the C++ headers and libraries.
find_package(roplat REQUIRED)

add_executable(controller src/controller.cpp)
target_link_libraries(controller PRIVATE roplat::comm) # roplat::roplat also has Link
roplat_generate_messages(controller src/messages.rs PYTHON python)
