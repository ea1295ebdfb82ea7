cmake_minimum_required(VERSION 3.21)
project(demo LANGUAGES CXX)

if(NOT TARGET roplat::roplat)
  find_package(roplat REQUIRED)
endif()

add_executable(demo_controller controller.cpp)
target_link_libraries(demo_controller PRIVATE roplat::roplat)
roplat_generate_messages(demo_controller src/messages.rs PYTHON python)

add_executable(demo_motor motor.cpp)
target_link_libraries(demo_motor PRIVATE roplat::roplat roplat::msgs)
