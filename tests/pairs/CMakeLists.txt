add_executable(pairs_peer peer.cpp)
target_link_libraries(pairs_peer PRIVATE roplat::roplat)
roplat_generate_messages(pairs_peer src/messages.rs PYTHON python)
