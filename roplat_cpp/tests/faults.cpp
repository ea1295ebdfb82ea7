// The C++ ends under closing, signals, exit, fork, misuse and invalid bytes.
#include <roplat/comm.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "expect.h"
#include "messages.h"

using namespace std::chrono_literals;
using namespace roplat::comm;
namespace ipc = roplat::ipc;

namespace {

template <typename Call>
roplat_result result_of(const Call& call) {
  try {
    call();
    return ROPLAT_OK;
  } catch (const roplat::Error& error) {
    return error.code();
  }
}

/// Starts `call` on a thread, and returns when that is inside `end`.
std::future<roplat_result> start_waiting(End& end, const std::function<void()>& call) {
  auto result = std::async(std::launch::async, [call] {
    roplat_result code = ROPLAT_BUSY;
    while (code == ROPLAT_BUSY) {
      code = result_of(call);
    }
    return code;
  });
  while (result_of([&] { end.status(); }) != ROPLAT_BUSY) {
    std::this_thread::yield();
  }
  return result;
}

/// Does `stop` to an end during each waiting call, which must then give `expected`.
void stop_each_wait(roplat_result expected, const std::function<void(End&)>& stop) {
  const auto during = [&](auto open, auto call) {
    auto end = open("lab/quiet");
    auto result = start_waiting(end, [&] { call(end); });
    stop(end);
    EXPECT(result.get() == expected);
    EXPECT(result_of([&] { call(end); }) == expected);
  };
  during(ipc::producer<int>, [](auto& end) { end.push(1); });
  during(ipc::producer<int>, [](auto& end) { end.wait_ready(); });
  during(ipc::producer<int>, [](auto& end) { end.loan_within({}).commit(); });
  during(ipc::consumer<int>, [](auto& end) { end.pop(); });
  during(ipc::consumer<int>, [](auto& end) { end.wait(); });
  during(ipc::consumer<int>, [](auto& end) { end.borrow_within({}); });
  during(ipc::consumer<int>, [](auto& end) { wait_any({end}); });
  during(ipc::subscriber<int>, [](auto& end) { end.wait_new(); });
  during(ipc::observer<int>, [](auto& end) { end.pop(); });
}

/// Sends a `Switch` whose `bool` is 2.
void send_invalid(const Producer<Switch>& out) {
  const std::array<unsigned char, sizeof(Switch)> bytes{2};
  EXPECT(roplat_try_push(out.handle(), bytes.data(), bytes.size()) == ROPLAT_OK);
}

Interrupter on_signal;
Consumer<Switch> global_consumer;

}  // namespace

TEST(closing_from_another_thread_ends_each_wait) {
  stop_each_wait(ROPLAT_CLOSED, [](End& end) { end.close(); });
}

TEST(a_signal_handler_ends_each_wait) {
  // NOLINTNEXTLINE(bugprone-signal-handler): this call is made for handlers.
  std::signal(SIGINT, [](int) { on_signal.interrupt(); });
  stop_each_wait(ROPLAT_INTERRUPTED, [](End& end) {
    on_signal = end.interrupter();
    std::raise(SIGINT);
  });
  on_signal.interrupt();
}

TEST(closing_races_safely_with_calls_borrows_and_interrupts) {
  for (int round = 0; round < 200; ++round) {
    auto channel = create_triple_buffer<Slice<int>>(1);
    Subscriber<Slice<int>>& in = channel.second[0];
    channel.first.publish(std::vector{round});
    auto reader = start_waiting(in, [&] {
      while (in.borrow()[0] == round) {
        in.interrupter().interrupt();
      }
    });
    std::thread second_closer([&] { in.close(); });
    in.close();
    second_closer.join();
    EXPECT(reader.get() == ROPLAT_CLOSED && channel.first.subscribers() == 0);
  }
}

TEST(two_threads_on_one_end_get_errors_and_lose_nothing) {
  constexpr int kEach = 5'000;
  auto channel = create_ring_buffer<int>(std::size_t{2} * kEach);
  const auto push = [&] {
    for (int sent = 0; sent < kEach;) {
      const roplat_result code = result_of([&] { channel.first.push(sent); });
      EXPECT(code == ROPLAT_OK || code == ROPLAT_BUSY);
      sent += code == ROPLAT_OK ? 1 : 0;
    }
  };
  std::thread other(push);
  push();
  other.join();
  std::vector<int> times(kEach);
  while (const auto number = channel.second.try_pop()) {
    ++times.at(static_cast<std::size_t>(*number));
  }
  EXPECT(times == std::vector<int>(kEach, 2));
}

// A thread that has polled for this long passes the end's lock, until another thread comes.
TEST(an_end_that_one_thread_has_polled_is_still_guarded) {
  for (int round = 0; round < 40; ++round) {
    auto channel = create_ring_buffer<int>(4);
    Consumer<int>& in = channel.second;
    const auto poll = [&] {
      for (int turn = 0; turn < 5'000; ++turn) {
        EXPECT(!in.try_pop());
      }
    };
    poll();
    EXPECT(channel.first.try_push(round));
    {
      const auto borrowed = in.borrow();
      EXPECT(*borrowed == round && result_of([&] { in.try_pop(); }) == ROPLAT_BUSY);
    }
    poll();
    EXPECT(channel.first.try_push(1) && channel.first.try_push(2));
    EXPECT(*in.borrow() == 1);
    std::thread([borrowed = in.borrow()] { EXPECT(*borrowed == 2); }).join();
    poll();
    std::promise<void> has_polled;
    const auto polled = has_polled.get_future();
    auto reader = std::async(std::launch::async, [&] {
      poll();
      has_polled.set_value();
      roplat_result code = ROPLAT_BUSY;
      while (code == ROPLAT_BUSY) {
        code = result_of([&] { in.pop(); });
      }
      return code;
    });
    polled.wait();
    while (result_of([&] { in.status(); }) != ROPLAT_BUSY) {
      std::this_thread::yield();
    }
    in.close();
    EXPECT(reader.get() == ROPLAT_CLOSED);
  }
}

TEST(a_borrow_of_a_polling_thread_outlasts_closing) {
  for (int round = 0; round < 40; ++round) {
    auto channel = create_triple_buffer<int>(1);
    Subscriber<int>& in = channel.second[0];
    channel.first.publish(round);
    for (int turn = 0; turn < 5'000; ++turn) {
      EXPECT(*in.borrow() == round);
    }
    {
      const auto borrowed = in.borrow();
      std::thread([&] { in.close(); }).join();
      EXPECT(*borrowed == round && channel.first.subscribers() == 1);
    }
    EXPECT(channel.first.subscribers() == 0);
  }
}

TEST(waits_that_time_out_under_a_stream_lose_nothing) {
  auto [out, in] = create_ring_buffer<int>(2);
  std::thread writer([producer = std::move(out)]() mutable {
    for (int number = 0; number < 2'000; ++number) {
      producer.push(number, kPatience);
    }
  });
  for (int next = 0; next < 2'000;) {
    const auto code = result_of([&next, &end = in] {
      EXPECT(end.pop(1us) == next);
      ++next;
    });
    EXPECT(code == ROPLAT_OK || code == ROPLAT_TIMEOUT);
  }
  writer.join();
}

TEST(an_open_guard_refuses_other_calls) {
  auto channel = create_ring_buffer<int>(2);
  Loan<int> loan = channel.first.loan();
  EXPECT(throws(ROPLAT_BUSY, "open loan", [&] { return channel.first.try_push(1); }));
  EXPECT(channel.first.status() == Status::Connected);
  *loan = 2;
  loan.commit();
  const Borrow<int> borrow = channel.second.borrow();
  EXPECT(throws(ROPLAT_BUSY, "borrow", [&] { return channel.second.try_pop(); }) && *borrow == 2);
}

TEST(guards_outlive_their_ends) {
  auto out = ipc::publisher<Slice<int>>("lab/data");
  out.publish(std::vector(1000, 1));
  Latest<Slice<int>> kept = ipc::subscriber<Slice<int>>("lab/data").borrow();
  for (int round = 2; round < 100; ++round) {
    out.publish(std::vector(1000, round));
  }
  Loan<Slice<int>> loan = out.loan(1000);
  out = {};
  loan[999] = 0;
  EXPECT(throws<roplat::Closed>(ROPLAT_CLOSED, "", [&] { loan.commit(); }));
  EXPECT(std::vector(kept.begin(), kept.end()) == std::vector(1000, 1));
  kept.release();
  // Nothing holds the channel now, so it can have another type.
  EXPECT(ipc::producer<Pose>("lab/data").status() == Status::NotReady);
}

TEST(an_end_that_was_moved_from_throws) {
  Producer<int> none;
  EXPECT(throws(ROPLAT_INVALID_HANDLE, "null", [&] { return none.try_push(1); }));
}

TEST(exit_is_clean_with_a_global_end_and_a_stream_of_callbacks) {
  const pid_t child = fork();
  if (child == 0) {
    static std::atomic<int> lines;
    roplat::set_log_callback([](roplat_log_level, std::string_view) { ++lines; });
    global_consumer = ipc::consumer<Switch>("lab/switch");
    std::thread([] {
      for (;;) {
        const auto out = ipc::producer<Switch>("lab/noise");
        auto in = ipc::consumer<Switch>("lab/noise");
        send_invalid(out);
        in.try_pop();
      }
    }).detach();
    while (lines < 10) {
      std::this_thread::yield();
    }
    std::exit(42);
  }
  EXPECT(exit_status(child) == 42);
}

TEST(inherited_ends_fail_and_the_child_harms_nothing) {
  auto out = ipc::producer<int>("lab/count");
  auto in = ipc::consumer<int>("lab/count");
  auto quiet = ipc::consumer<int>("lab/quiet");
  out.push(1);
  auto waiter = start_waiting(quiet, [&] { quiet.pop(); });
  const pid_t child = fork();
  if (child == 0) {
    EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return out.try_push(2); }));
    EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return in.try_pop(); }));
    EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return quiet.pop(); }));
    EXPECT(in.status() == Status::Forked);
    out.close();
    in.close();
    quiet.close();
    ipc::producer<int>("lab/quiet").push(3);
    _exit(EXIT_SUCCESS);
  }
  EXPECT(exit_status(child) == 0 && waiter.get() == ROPLAT_OK);
  EXPECT(out.try_push(4) && in.try_pop() == 1 && in.try_pop() == 4);
}

TEST(a_killed_writer_is_noticed_after_its_messages) {
  auto in = ipc::consumer<int>("lab/count");
  const pid_t child = fork();
  if (child == 0) {
    auto out = ipc::producer<int>("lab/count");
    out.push(1);
    std::raise(SIGKILL);
  }
  EXPECT(in.pop(kPatience) == 1);
  EXPECT(throws<roplat::PeerGone>(ROPLAT_PEER_GONE, "", [&] { return in.pop(kPatience); }));
  EXPECT(exit_status(child) == 128 + SIGKILL);
}

TEST(an_invalid_message_is_logged_to_stderr_or_the_callback) {
  std::array<int, 2> captured{};
  const int original = dup(STDERR_FILENO);
  EXPECT(pipe(captured.data()) == 0 && original >= 0);
  const auto provoke = [&] {
    auto out = ipc::producer<Switch>("lab/switch");
    auto in = ipc::consumer<Switch>("lab/switch");
    send_invalid(out);
    out.push({true, "lamp"});
    dup2(captured[1], STDERR_FILENO);
    const Switch received = in.pop();
    dup2(original, STDERR_FILENO);
    EXPECT(received.label == "lamp" && in.invalid() == 1);
    std::array<char, 1024> text{};
    return is_readable(captured[0], 0ms) && read(captured[0], text.data(), text.size() - 1) > 0 &&
           std::strstr(text.data(), "roplat: skipped an invalid message") != nullptr;
  };
  EXPECT(provoke());

  std::string logged;
  roplat::set_log_callback([&](roplat_log_level level, std::string_view text) {
    EXPECT(level == ROPLAT_LOG_WARNING);
    logged = text;
  });
  EXPECT(!provoke() && logged.find("lab/switch") != std::string::npos);

  roplat::set_log_callback([](auto...) { throw std::runtime_error("from the callback"); });
  EXPECT(provoke());
  roplat::set_log_callback(nullptr);
  EXPECT(provoke());
}
