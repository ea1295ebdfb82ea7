cmake_minimum_required(VERSION 3.21)
project(@NAME@ LANGUAGES C CXX)

add_subdirectory(third_party/roplat)

add_executable(controller src/controller.cpp)
target_link_libraries(controller PRIVATE roplat::roplat)
roplat_generate_messages(controller src/messages.rs PYTHON python)
