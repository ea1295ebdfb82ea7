# Cargo builds and runs these nodes. These targets only show their C++ to clang-tidy.

set(polyglot "${PROJECT_SOURCE_DIR}/examples/polyglot")
add_library(polyglot_lint OBJECT "${polyglot}/cpp/navigation.cpp")
target_link_libraries(polyglot_lint PRIVATE roplat::roplat)
roplat_generate_messages(polyglot_lint "${polyglot}/src/messages.rs")

add_library(foreign_lint OBJECT cpp/lint.cpp)
target_link_libraries(foreign_lint PRIVATE roplat::roplat)
roplat_generate_messages(foreign_lint src/messages.rs)

set(bench "${PROJECT_SOURCE_DIR}/bench/foreign")
target_include_directories(foreign_lint PRIVATE "${bench}")
roplat_generate_messages(foreign_lint "${bench}/src/declared.rs")
