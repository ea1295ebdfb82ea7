// The value that each number stands for.
#ifndef ROPLAT_PAIRS_SAMPLES_H
#define ROPLAT_PAIRS_SAMPLES_H

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "messages.h"

inline Sample sample(std::uint32_t number) {
  const bool odd = number % 2 == 1;
  const double real = number;
  const Motion motion = odd ? Motion::Turn(static_cast<float>(number) / 8) : Motion::Stop();
  Sample made{odd, number, {{real, 0.5}, {-real, real / 4}}, "né " + std::to_string(number),
              {},  motion};
  for (int index = 0; index < static_cast<int>(number % 5); ++index) {
    made.countdown.push_back(static_cast<std::int16_t>(-index));
  }
  return made;
}

template <typename Items>
bool same(const Items& a, const Items& b) {
  return std::equal(std::begin(a), std::end(a), std::begin(b), std::end(b));
}

inline std::uint32_t checked(const Sample& got) {
  const Sample want = sample(got.number);
  if (got.odd != want.odd || !same(got.corners[0], want.corners[0]) ||
      !same(got.corners[1], want.corners[1]) || got.name.view() != want.name.view() ||
      !same(got.countdown, want.countdown) || got.motion.tag != want.motion.tag ||
      (got.odd && got.motion.data.Turn.radians != want.motion.data.Turn.radians)) {
    throw std::runtime_error("sample " + std::to_string(got.number) + " was changed");
  }
  return got.number;
}

#endif
