cmake_minimum_required(VERSION 3.21)
project(camera LANGUAGES CXX)

if(NOT TARGET roplat::roplat)
  find_package(roplat REQUIRED)
endif()

add_executable(camera camera.cpp)
target_link_libraries(camera PRIVATE roplat::roplat)
roplat_generate_messages(camera src/messages.rs PYTHON python)
