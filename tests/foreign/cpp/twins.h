// The nodes that src/twins.rs describes. Between them they use each form of parameter.
#ifndef FOREIGN_TWINS_H
#define FOREIGN_TWINS_H

#include <roplat/node.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "messages.h"

/// It cannot be copied, and its deleter logs the id.
using CppToken = std::unique_ptr<std::uint64_t, std::function<void(const std::uint64_t*)>>;

namespace twins {

using roplat::comm::Consumer;
using roplat::comm::Frame;
using roplat::comm::Producer;
using roplat::comm::Publisher;
using roplat::comm::Slice;
using roplat::comm::Subscriber;

inline Sighting sight(const std::uint64_t& id) {
  return {id, reinterpret_cast<std::uintptr_t>(&id)};
}

struct Source {
  std::uint64_t last;

  Sample process() const {
    const roplat::Tick tick = roplat::tick();
    if (tick.number == last) {
      roplat::stop();
    }
    return {tick.number, std::chrono::duration<float>(tick.dt).count(), true};
  }
};

struct Scale {
  std::uint64_t offset;

  Sample process(Sample sample, const float& gain) const noexcept {
    return {sample.number + offset, sample.value * gain, sample.is_good};
  }
};

struct Sink {
  Producer<Sample> out;

  void process(const Sample& sample) { out.push(sample); }
};

struct Digest {
  std::string name;

  std::tuple<std::string, std::vector<std::uint64_t>, std::optional<Sample>> process(
      roplat::Span<const Sample> samples, std::optional<std::string_view> text) const {
    std::vector<std::uint64_t> numbers;
    std::optional<Sample> last;
    for (const Sample& sample : samples) {
      numbers.push_back(sample.number);
      last = sample;
    }
    return {name + std::string(text.value_or("")), numbers, last};
  }
};

class Faulty {
 public:
  Faulty(std::string fault, Producer<std::uint8_t> log)
      : fault_(std::move(fault)), log_(std::move(log)) {
    enter("constructor");
  }

  void on_init() {
    enter("on_init");
    log_.push(1);
  }

  Sample process() {
    enter("process");
    if (fault_ == "oddly") {
      throw Sample{};  // NOLINT(bugprone-std-exception-baseclass)
    }
    Sample sample{};
    std::memset(&sample.is_good, fault_ == "invalid" ? 2 : 1, 1);
    return sample;
  }

  void on_shutdown() {
    log_.push(2);
    enter("on_shutdown");
  }

 private:
  void enter(std::string_view method) const {
    if (fault_ == method) {
      throw std::runtime_error("on purpose");
    }
  }

  std::string fault_;
  Producer<std::uint8_t> log_;
};

struct Locator {
  Subscriber<Grid> latest;
  Consumer<Grid> ring;

  std::tuple<Sighting, Sighting> process() {
    return {sight(latest.borrow()->cells[0]), sight(ring.borrow()->cells[0])};
  }
};

struct Lender {
  static std::tuple<std::uint64_t, Publisher<Grid>> process(Publisher<Grid> publisher) {
    auto loan = publisher.loan();
    std::fill(std::begin(loan->cells), std::end(loan->cells), 5);
    const std::uint64_t address = sight(loan->cells[0]).address;
    loan.commit();
    return {address, std::move(publisher)};
  }
};

struct Framer {
  Consumer<Slice<std::uint8_t>> bytes;
  Producer<Frame<Sample, std::uint8_t>> frames;

  void process() {
    const std::vector<std::uint8_t> data = bytes.pop();
    frames.push({Sample{data.size(), 0, false}, data});
  }
};

class Maker {
 public:
  explicit Maker(Producer<std::uint64_t> destroyed) { log_->destroyed = std::move(destroyed); }

  std::tuple<CppToken, Sighting> process(std::uint64_t id) const {
    CppToken token(new std::uint64_t(id), [log = log_](const std::uint64_t* memory) {
      const std::scoped_lock lock(log->mutex);
      log->destroyed.push(*memory);
      delete memory;
    });
    const Sighting sighting = sight(*token);
    return {std::move(token), sighting};
  }

 private:
  struct Log {
    std::mutex mutex;
    Producer<std::uint64_t> destroyed;
  };

  std::shared_ptr<Log> log_ = std::make_shared<Log>();
};

struct Viewer {
  static Sighting process(const CppToken& token) { return sight(*token); }
};

struct Owner {
  static Sighting process(CppToken token) { return sight(*token); }
};

struct Subtract {
  static std::uint64_t process(const CppToken& left, const CppToken& right) {
    return *left - *right;
  }
};

struct Reverse {
  using Shared = std::shared_ptr<const CppToken>;

  static std::vector<Shared> process(std::vector<Shared> tokens,
                                     const std::optional<Shared>& more) {
    if (more) {
      tokens.push_back(*more);
    }
    std::reverse(tokens.begin(), tokens.end());
    return tokens;
  }
};

}  // namespace twins

#endif
