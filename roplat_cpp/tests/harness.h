// Tests for C and C++. Each runs in a process and a runtime directory of its own.
#ifndef ROPLAT_TESTS_HARNESS_H
#define ROPLAT_TESTS_HARNESS_H

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

void add_test(const char* name, void (*body)(void));
void expect_at(bool holds, const char* condition, const char* file, int line);
/// Waits for a child, and gives its exit status, or 128 and the signal that killed it.
int exit_status(int child);

#ifdef __cplusplus
}
#endif

#define TEST(name)                                                                     \
  static void name(void);                                                              \
  __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
  static void name(void)

#define EXPECT(...) expect_at((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

#endif
