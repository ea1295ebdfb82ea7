add_executable(pairs_peer peer.cpp)
target_link_libraries(pairs_peer PRIVATE roplat::roplat)
roplat_generate_messages(pairs_peer src/messages.rs PYTHON python)

add_executable(pairs_link_peer link_peer.cpp)
target_link_libraries(pairs_link_peer PRIVATE roplat::roplat roplat::msgs)
roplat_generate_messages(pairs_link_peer src/messages.rs)
