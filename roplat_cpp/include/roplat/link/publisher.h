// The sending end of a topic.
#ifndef ROPLAT_LINK_PUBLISHER_H
#define ROPLAT_LINK_PUBLISHER_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/handle.h>
#include <roplat/link/message.h>
#include <roplat/timeout.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace roplat::link {

/// What became of a published message. It has been sent in any case.
struct Delivery {
  /// How many reliable subscribers were full and not waited for. Each may lose its oldest message.
  std::size_t passed_over = 0;

  /// Whether every reliable subscriber had room.
  bool IsComplete() const noexcept { return passed_over == 0; }
  explicit operator bool() const noexcept { return IsComplete(); }
};

/// The memory of the next message, where subscribers will read it: one message behind `*` and `->`,
/// or a container of bytes. It holds old data, so set all of it. Destroying it sends nothing.
template <typename T>
class [[nodiscard]] Loan {
 public:
  Loan(const Handle& publisher, std::size_t count) : lender_(publisher.handle()), count_(count) {
    detail::check(roplat_begin_loan(lender_, count * sizeof(T), &data_));
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  Loan(Loan&& other) noexcept
      : lender_(std::exchange(other.lender_, nullptr)), data_(other.data_), count_(other.count_) {}
  Loan& operator=(Loan&& other) noexcept {
    Loan old(std::move(other));
    std::swap(lender_, old.lender_);
    std::swap(data_, old.data_);
    std::swap(count_, old.count_);
    return *this;
  }
  ~Loan() {
    if (lender_ != nullptr) {
      roplat_end_loan(lender_, false, nullptr);
    }
  }

  T& operator*() const { return *data(); }
  T* operator->() const { return data(); }

  T* data() const {
    check_open();
    return static_cast<T*>(data_);
  }
  std::size_t size() const noexcept { return count_; }
  T* begin() const { return data(); }
  T* end() const { return data() + count_; }
  T& operator[](std::size_t index) const { return data()[index]; }

  /// Sends the message.
  Delivery Commit() {
    check_open();
    Delivery delivery;
    detail::check(roplat_end_loan(std::exchange(lender_, nullptr), true, &delivery.passed_over));
    return delivery;
  }

 private:
  void check_open() const {
    if (lender_ == nullptr) {
      detail::fail(ROPLAT_INVALID_ARGUMENT, "the loan is over");
    }
  }

  roplat_handle* lender_;
  void* data_ = nullptr;
  std::size_t count_;
};

/// Sends messages on a topic. Threads may share it, but not while it has a loan out.
template <typename T>
class [[nodiscard]] Publisher : public Handle {
 public:
  using Handle::Handle;

  /// Sends a message. It waits up to 100 ms for a reliable subscriber that is full.
  Delivery Publish(const T& message) const { return send(message, true); }

  /// Like `Publish`, but passes a full subscriber over at once.
  Delivery TryPublish(const T& message) const { return send(message, false); }

  /// Lends the memory of the next transparent message. It waits as `Publish` does.
  link::Loan<T> Loan() const {
    static_assert(detail::kIsTransparent<T>,
                  "only a transparent message has Loan(); bytes have Loan(size)");
    return {*this, 1};
  }

  /// Lends `size` bytes of the next message. It waits as `Publish` does.
  link::Loan<std::uint8_t> Loan(std::size_t size) const {
    static_assert(std::is_same_v<T, ByteBuffer> || std::is_same_v<T, ByteView>,
                  "only a publisher of bytes has Loan(size)");
    return {*this, size};
  }

  /// How many subscribers get the next message. All other hosts together count as one.
  std::size_t Subscribers() const { return get(ROPLAT_PROPERTY_SUBSCRIBERS); }

  /// Waits until there are at least `count` subscribers, or throws `TimeoutError`.
  void WaitForSubscribers(std::size_t count, Timeout timeout = {}) const {
    detail::check(roplat_link_wait(handle(), count, timeout.nanos()));
  }

 private:
  Delivery send(const T& message, bool may_wait) const {
    Delivery delivery;
    detail::check(detail::with_payload(message, [&](const roplat_payload* payload) {
      return roplat_send(handle(), payload, may_wait, &delivery.passed_over);
    }));
    return delivery;
  }
};

}  // namespace roplat::link

#endif
