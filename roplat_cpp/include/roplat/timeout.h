// How long a call may wait.
#ifndef ROPLAT_TIMEOUT_H
#define ROPLAT_TIMEOUT_H

#include <roplat.h>

#include <chrono>
#include <cstdint>

namespace roplat {

/// Any std::chrono duration, or by default for ever. A negative one is zero.
class Timeout {
 public:
  constexpr Timeout() noexcept = default;

  template <typename Rep, typename Period>
  // NOLINTNEXTLINE(misc-explicit-constructor)
  constexpr Timeout(std::chrono::duration<Rep, Period> duration) noexcept {
    // As a double, `hours::max()` does not overflow.
    const double nanos = std::chrono::duration<double, std::nano>(duration).count();
    if (!(nanos >= 1e19)) {
      nanos_ = nanos > 0 ? static_cast<std::uint64_t>(nanos) : 0;
    }
  }

  constexpr std::uint64_t nanos() const noexcept { return nanos_; }

 private:
  std::uint64_t nanos_ = ROPLAT_FOREVER;
};

}  // namespace roplat

#endif
