// Runs the tests whose names have the first argument in them, or all.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): for nftw

#include "harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TESTS = 256, MOST_SECONDS = 120 };

static struct Test {
  const char* name;
  void (*body)(void);
} tests[MOST_TESTS];
static int count;

void add_test(const char* name, void (*body)(void)) {
  EXPECT(count < MOST_TESTS);
  tests[count++] = (struct Test){name, body};
}

void expect_at(bool holds, const char* condition, const char* file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    _exit(EXIT_FAILURE);
  }
}

int exit_status(int child) {
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int remove_entry(const char* path, const struct stat* status, int kind, struct FTW* place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static int run(const struct Test* test) {
  char directory[] = "/dev/shm/roplat-test-XXXXXX";
  EXPECT(mkdtemp(directory) != NULL);
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(MOST_SECONDS);
    setenv("ROPLAT_RUNTIME_DIR", directory, 1);
    test->body();
    exit(EXIT_SUCCESS);
  }
  const int status = exit_status(child);
  nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return status;
}

int main(int argc, char** argv) {
  int passed = 0;
  int failed = 0;
  for (int index = 0; index < count; ++index) {
    if (argc > 1 && strstr(tests[index].name, argv[1]) == NULL) {
      continue;
    }
    const int status = run(&tests[index]);
    if (status == 0) {
      printf("ok     %s\n", tests[index].name);
      ++passed;
    } else {
      printf("FAILED %s, with status %d\n", tests[index].name, status);
      ++failed;
    }
  }
  printf("%d passed, %d failed\n", passed, failed);
  return passed > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
