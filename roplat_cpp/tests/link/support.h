// What the C++ tests of Link share.
#ifndef ROPLAT_TESTS_LINK_SUPPORT_H
#define ROPLAT_TESTS_LINK_SUPPORT_H

#include <roplat/link.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "../expect.h"

using NodePointer = std::shared_ptr<roplat::core::Node>;

/// A node in a context of its own. The warnings that tests provoke stay off stderr.
inline NodePointer make_node(const std::string& name = "tester",
                             const roplat::RuntimeOptions& options = {"robot", {}, {}}) {
  roplat::set_log_callback([](roplat_log_level, std::string_view) {});
  return roplat::link::Context(options).CreateNode(name);
}

template <typename Condition>
bool eventually(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

inline bool has(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

/// Whether the node comes to have a diagnostic of this kind with these words.
inline bool reports(const NodePointer& node, std::string_view kind, std::string_view words) {
  return eventually([&] {
    const auto all = node->Diagnostics();
    return std::count_if(all.begin(), all.end(), [&](const roplat::link::Diagnostic& found) {
             return found.kind == kind && has(found.subject + ": " + found.message, words);
           }) != 0;
  });
}

/// Carries what callbacks get to the test's own thread.
template <typename T>
class Queue {
 public:
  void push(T item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_one();
  }

  auto pusher() {
    return [this](const T& item) { push(item); };
  }

  T pop() {
    std::unique_lock lock(mutex_);
    EXPECT(changed_.wait_for(lock, kPatience, [&] { return !items_.empty(); }));
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
};

#endif
