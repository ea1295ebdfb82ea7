// The C++ nodes of the trials.
#ifndef BENCH_NODES_H
#define BENCH_NODES_H

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "declared.h"

using CppBytes = std::vector<std::uint8_t>;

struct Scale {
  double gain = 0.5;

  Joints process(const Joints& in) const { return {in.a * gain, in.b, in.c, in.d}; }
};

struct Touch {
  std::uint64_t size;

  CppBytes process(std::optional<CppBytes> given) const {
    CppBytes bytes = given ? std::move(*given) : CppBytes(size);
    bytes.back() = ++bytes.front();
    return bytes;
  }
};

#endif
