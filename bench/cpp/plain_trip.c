// One side of a round trip from plain C: `plain_trip message|frame ping|pong`.
//
// It takes the same steps as bench/src/channels/scenario.rs.
#include <roplat.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { kWarmUp = 64, kBatches = 1000, kBatch = 64, kLine = 8, kFrame = 512 * 1024 };

/// What Rust's `spin_loop` does.
static void relax(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

static void send_message(roplat_end* out, uint64_t number) {
  const uint64_t words[] = {number, number, number, number};
  while (roplat_try_push(out, words, sizeof words) != ROPLAT_OK) {
    relax();
  }
}

static uint64_t receive_message(roplat_end* back) {
  uint64_t words[4];
  while (roplat_try_pop(back, words, sizeof words) != ROPLAT_OK) {
    relax();
  }
  return words[0] | words[1] | words[2] | words[3];
}

static void send_frame(roplat_end* out, uint64_t number) {
  roplat_view view;
  while (roplat_loan(out, kFrame, &view) != ROPLAT_OK) {
    relax();
  }
  uint64_t* words = view.data;
  for (int word = 0; word < kLine; ++word) {
    words[word] = words[kFrame - kLine + word] = number;
  }
  roplat_commit(out);
}

static uint64_t receive_frame(roplat_end* back) {
  roplat_view view;
  while (roplat_borrow(back, &view) != ROPLAT_OK) {
    relax();
  }
  const uint64_t* words = view.data;
  uint64_t number = 0;
  for (int word = 0; word < kLine; ++word) {
    number |= words[word] | words[kFrame - kLine + word];
  }
  roplat_release(back);
  return number;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return ((double)time.tv_sec * 1e9) + (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    return 2;
  }
  const bool frames = strcmp(argv[1], "frame") == 0;
  const bool pings = strcmp(argv[2], "ping") == 0;
  const char* layout = frames ? "[u64]" : "[u64;4]";
  roplat_end* out = NULL;
  roplat_end* back = NULL;
  if (roplat_open(pings ? "back" : "there", ROPLAT_CONSUMER, layout, NULL, &back) ||
      roplat_open(pings ? "there" : "back", ROPLAT_PRODUCER, layout, NULL, &out)) {
    fprintf(stderr, "plain_trip: %s\n", roplat_last_error());
    return 1;
  }
  void (*send)(roplat_end*, uint64_t) = frames ? send_frame : send_message;
  uint64_t (*receive)(roplat_end*) = frames ? receive_frame : receive_message;
  uint64_t number = 0;
  for (int batch = -kWarmUp; batch < kBatches; ++batch) {
    const double start = now();
    for (int step = 0; step < kBatch; ++step) {
      send(out, pings ? ++number : receive(back));
      if (pings && receive(back) != number) {
        return 1;
      }
    }
    if (pings && batch >= 0) {
      printf("%f\n", (now() - start) / (double)kBatch);
    }
  }
  roplat_close(out);
  roplat_close(back);
  return 0;
}
