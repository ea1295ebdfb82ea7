// Messages that are written or read where they lie.
#ifndef ROPLAT_COMM_GUARD_H
#define ROPLAT_COMM_GUARD_H

#include <roplat.h>
#include <roplat/comm/end.h>
#include <roplat/comm/payload.h>
#include <roplat/error.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace roplat {
namespace detail {

/// A payload in the channel's memory, or the reason why there is none. Using an empty one throws.
///
/// A fixed-size message is behind `*` and `->`. A variable-size payload is a container of its
/// elements, and a frame also has a `header()`.
template <typename T, bool Writable>
class Guard {
  template <typename U>
  using Pointer = std::conditional_t<Writable, U*, const U*>;
  using Head = Pointer<typename Payload<T>::Head>;
  using Element = Pointer<typename Payload<T>::Element>;

 public:
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  Guard(Guard&& other) noexcept
      : end_(std::exchange(other.end_, nullptr)), view_(other.view_), refusal_(other.refusal_) {}
  Guard& operator=(Guard&& other) noexcept {
    if (this != &other) {
      release();
      end_ = std::exchange(other.end_, nullptr);
      view_ = other.view_;
      refusal_ = other.refusal_;
    }
    return *this;
  }
  ~Guard() { release(); }

  /// `open` is the C call that fills the view.
  template <typename Open>
  Guard(roplat_end* end, const Open& open) : refusal_(open(&view_)) {
    end_ = succeeded(refusal_) ? end : nullptr;
    if constexpr (std::is_same_v<T, comm::Untyped>) {
      view_.data = view_.payload;
      view_.len = view_.size;
    }
  }

  explicit operator bool() const noexcept { return end_ != nullptr; }

  auto& operator*() const { return *operator->(); }
  Head operator->() const {
    static_assert(kIsFixed<T>, "a variable-size payload has header(), data() and size()");
    return static_cast<Head>(view().payload);
  }

  auto& header() const { return *static_cast<Head>(view().payload); }
  Element data() const { return static_cast<Element>(view().data); }
  std::size_t size() const { return view().len; }
  Element begin() const { return data(); }
  Element end() const { return data() + size(); }
  auto& operator[](std::size_t index) const { return data()[index]; }

  /// The same for the C interface.
  const roplat_view& view() const {
    if (end_ == nullptr) {
      fail_empty();
    }
    return view_;
  }

  /// Does what the destructor does, and leaves the guard empty.
  void release() noexcept {
    if (end_ != nullptr) {
      roplat_release(std::exchange(end_, nullptr));
    }
  }

 protected:
  roplat_end* lender() const { return static_cast<void>(view()), end_; }
  void forget() noexcept { end_ = nullptr; }

 private:
  [[noreturn]] void fail_empty() const {
    switch (refusal_) {
      case ROPLAT_EMPTY:
        fail(refusal_, "the borrow is empty: there was nothing to read");
      case ROPLAT_FULL:
        fail(refusal_, "the loan is empty: the ring was full");
      case ROPLAT_NOT_READY:
        fail(refusal_, "the loan is empty: nobody was at the other end");
      case ROPLAT_PEER_GONE:
        fail(refusal_, "the loan is empty: the other end had gone");
      default:
        fail(ROPLAT_INVALID_ARGUMENT, "the loan or borrow is over");
    }
  }

  roplat_end* end_ = nullptr;
  roplat_view view_{};
  roplat_result refusal_;
};

}  // namespace detail

namespace comm {

/// The memory of a message that is about to be sent. Destroying it sends nothing.
template <typename T>
class [[nodiscard]] Loan : public detail::Guard<T, true> {
 public:
  using detail::Guard<T, true>::Guard;

  /// Sends the message.
  void commit() {
    roplat_end* const writer = this->lender();
    this->forget();
    detail::check(roplat_commit(writer));
  }
};

/// The next message, where it lies. Destroying it takes the message.
template <typename T>
class Borrow : public detail::Guard<T, false> {
 public:
  using detail::Guard<T, false>::Guard;
};

/// The latest value where it lies, with what is known of its freshness.
template <typename T>
class Latest : public detail::Guard<T, false> {
 public:
  using detail::Guard<T, false>::Guard;

  /// Whether the subscriber has not had this value before.
  bool is_new() const { return this->view().is_new; }
  /// How many values were published between the one that the subscriber had before and this one.
  std::uint64_t skipped() const { return detail::get(this->lender(), ROPLAT_SKIPPED); }
  /// How long ago the value was published.
  std::chrono::nanoseconds age() const {
    return std::chrono::nanoseconds(detail::get(this->lender(), ROPLAT_AGE));
  }
  /// Whether a publisher has the channel open.
  bool publisher_alive() const { return detail::get(this->lender(), ROPLAT_PUBLISHER_ALIVE) != 0; }
};

}  // namespace comm
}  // namespace roplat

#endif
