add_executable(robot_node node.cpp)
target_link_libraries(robot_node PRIVATE roplat::roplat)
