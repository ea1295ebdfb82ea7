// Preloaded: shifts one process's wall clock by JUMP_SECONDS once JUMP_FILE exists.

#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME && access(getenv("JUMP_FILE"), F_OK) == 0) {
    time->tv_sec += strtol(getenv("JUMP_SECONDS"), NULL, 10);
  }
  return result;
}
