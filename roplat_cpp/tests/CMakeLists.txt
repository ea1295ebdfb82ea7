add_executable(cpp_tests harness.c c_interface.c channels.cpp faults.cpp)
target_link_libraries(cpp_tests PRIVATE roplat::roplat pthread)
roplat_generate_messages(cpp_tests messages.rs)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(cpp_tests PRIVATE ${sanitizers})
target_link_options(cpp_tests PRIVATE ${sanitizers})
