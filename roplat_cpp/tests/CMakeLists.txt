add_executable(cpp_tests harness.c c_interface.c channels.cpp faults.cpp)
add_executable(link_tests harness.c link/c_interface.c link/behaviour.cpp link/faults.cpp
  link/openember.cpp)
target_link_libraries(link_tests PRIVATE roplat::msgs)
# For the concept. All other programs show that C++17 is enough.
set_source_files_properties(link/openember.cpp PROPERTIES COMPILE_OPTIONS -std=c++20)

add_library(test_messages INTERFACE)
roplat_generate_messages(test_messages messages.rs)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
foreach(tests IN ITEMS cpp_tests link_tests)
  target_link_libraries(${tests} PRIVATE test_messages roplat::roplat pthread)
  target_compile_options(${tests} PRIVATE ${sanitizers})
  target_link_options(${tests} PRIVATE ${sanitizers})
endforeach()
