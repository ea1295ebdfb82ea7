// The camera: draws a moving red spot into 6 MB of shared memory, 30 times a second.
#include <roplat/comm.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <thread>

#include "messages.h"

using Image = roplat::comm::Frame<ImageInfo, std::uint8_t>;

constexpr std::size_t kWidth = 1920;
constexpr std::size_t kHeight = 1080;
constexpr std::size_t kBytes = kWidth * kHeight * 3;

int main() try {
  auto images = roplat::ipc::Rendezvous().payload_bytes(kBytes).publisher<Image>("camera/image");
  for (std::uint32_t number = 0;; ++number) {
    auto image = images.loan(kBytes);
    image.header() = {static_cast<std::uint32_t>(getpid()), number, kWidth, kHeight};
    std::memset(image.data(), static_cast<int>(number % 128), image.size());
    const std::size_t x = std::size_t{number} * 7 % kWidth;
    const std::size_t y = std::size_t{number} * 3 % kHeight;
    image[((y * kWidth) + x) * 3] = 255;
    image.commit();
    std::this_thread::sleep_for(std::chrono::milliseconds(33));
  }
} catch (const std::exception& error) {
  std::cerr << "camera: " << error.what() << '\n';
  return 1;
}
