// What the C++ tests share.
#ifndef ROPLAT_TESTS_EXPECT_H
#define ROPLAT_TESTS_EXPECT_H

#include <poll.h>
#include <roplat/comm.h>

#include <chrono>
#include <cstdio>
#include <string_view>

#include "harness.h"

/// Longer than any step takes on a loaded machine.
inline constexpr std::chrono::seconds kPatience(30);

/// Whether `call` throws an `Exception` with this code, and with these words in its text.
template <typename Exception = roplat::Error, typename Call>
bool throws(roplat_result code, std::string_view words, const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const Exception& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string::npos) {
      return true;
    }
    std::fprintf(stderr, "got code %d: %s\n", error.code(), error.what());
  }
  return false;
}

inline bool is_readable(int descriptor, std::chrono::milliseconds within) {
  pollfd watched{descriptor, POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(within.count())) == 1;
}

#endif
