// Link from C++ under closing, signals, exit, fork, exceptions and misuse.
#include <roplat/link.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support.h"

using namespace std::chrono_literals;
using namespace roplat::core;
using namespace roplat::link;

namespace {

using Action = std::function<void()>;

/// Does `stop` during each waiting call, which must then throw `Closed`.
template <typename Stop>
void stop_each_wait(const Stop& stop) {
  const auto during = [&](auto open, auto call) {
    const auto node = make_node();
    auto handle = open(*node);
    auto is_closed = std::async(std::launch::async, [&] {
      return throws<roplat::Closed>(ROPLAT_CLOSED, "", [&] { call(handle); });
    });
    EXPECT(is_closed.wait_for(30ms) == std::future_status::timeout);
    stop(node, handle);
    EXPECT(is_closed.get());
  };
  const auto subscriber = [](const Node& node) { return node.Subscribe<int>("/quiet"); };
  const auto client = [](const Node& node) { return node.CreateClient<int, int>("/quiet"); };
  during(subscriber, [](auto& in) { in.Recv(); });
  during(subscriber, [](auto& in) { in.Wait(); });
  during(client, [](auto& caller) { *caller.Call(1); });
  during(client, [](auto& caller) { caller.WaitForServer(); });
  during([](const Node& node) { return node.Advertise<int>("/quiet"); },
         [](auto& out) { out.WaitForSubscribers(1); });
  during([](const Node& node) { return node.Context(); },
         [](auto& context) { context.WaitConnected(); });
}

/// Runs `test` with each kind of callback. That gets a function which makes a handle whose callback
/// is an action, and one which has that called.
void with_each_callback(
    const std::function<void(const NodePointer&, const std::function<Handle(Action)>&,
                             const Action&)>& test) {
  const auto node = make_node();
  const auto each = [&](auto make, const Action& provoke) {
    test(
        node,
        [&](const Action& action) -> Handle {
          return make([action](const auto&...) { action(); });
        },
        provoke);
  };
  int count = 0;
  const auto name = [&] { return "n" + std::to_string(++count); };
  const auto out = node->Advertise<int>(Topic("/event").Latched());
  each([&](const auto& call) { return node->Subscribe<int>("/event", call); },
       [&] { out.Publish(1); });
  each([&](const auto& call) { return node->CreateTimer(1ms, call); }, [] {});
  each(
      [&](const auto& call) {
        return node->CreateService<int, int>("/event", [call](int) { return call(), 0; });
      },
      [&] { static_cast<void>(node->CreateClient<int, int>("/event").Call(0, 100ms)); });
  Token token;
  each([&](const auto& call) { return node->WatchLiveliness("/tokens/*", call); },
       [&] { token = node->AnnounceToken("/tokens/" + name()); });
  each([&](const auto& call) { return node->WatchDiagnostics(call); },
       [&] { node->Report(Level::Ok, name(), ""); });
  each([&](const auto& call) { return node->Registry().Watch(call); }, [&] { make_node(name()); });
  node->Parameters().Declare({"gain", 0});
  each([&](const auto& call) { return node->Parameters().Watch(call); },
       [&] { node->Parameters().Set("gain", ++count); });
  // The fourth field of a lifecycle command is its transition.
  const auto commands = node->CreateClient<ByteBuffer, ByteBuffer>("/lifecycle/tester/command");
  each([&](const auto& call) { return node->ManageLifecycle(call); },
       [&] {
         for (const auto transition :
              {LifecycleTransition::Configure, LifecycleTransition::ResetError}) {
           static_cast<void>(
               commands.Call({4U << 3U, static_cast<std::uint8_t>(transition)}, 100ms));
         }
       });
}

void provoke_until(const Action& provoke, const std::function<bool()>& holds) {
  EXPECT(eventually([&] { return holds() || (provoke(), false); }));
}

int status_of_child(const Action& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(kPatience.count());
    body();
    std::exit(EXIT_FAILURE);
  }
  return exit_status(child);
}

struct Globals {
  /// The sanitizer sees if a callback uses this after its destructor.
  std::vector<int> counts;
  NodePointer node;
  Publisher<int> out;
  Subscription subscription;
} globals;

/// Keeps a callback busy with a global, and calls `action` from it.
Subscription stream(const Action& action) {
  globals.counts.resize(1);
  roplat::Init("robot");
  globals.node = roplat::CreateNode("streamer");
  globals.out = globals.node->Advertise<int>(Topic("/stream").Latched());
  globals.out.Publish(0);
  return globals.node->Subscribe<int>("/stream", [action](int number) {
    int* const count = globals.counts.data();
    globals.out.Publish(number + 1);
    action();
    std::this_thread::sleep_for(5ms);
    ++*count;
  });
}

}  // namespace

TEST(closing_a_handle_ends_each_wait) {
  stop_each_wait([](const NodePointer&, const auto& handle) { handle.Close(); });
}

TEST(shutting_down_ends_each_wait) {
  stop_each_wait([](const NodePointer& node, const auto&) { node->Context().Close(); });
}

TEST(spin_ends_at_a_signal_or_at_shutdown) {
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "init", roplat::Spin));
  roplat::Shutdown();
  roplat::Init("robot");
  EXPECT(throws(ROPLAT_IN_USE, "already", [] { return roplat::Init("robot"); }));
  const auto node = roplat::CreateNode("spinner");
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, SIG_IGN);
    const auto timer = node->CreateTimer(1ms, [number] { kill(getpid(), number); });
    roplat::Spin();
    EXPECT(!roplat::GlobalContext().IsClosed());
  }
  const auto timer = node->CreateTimer(1ms, roplat::Shutdown);
  roplat::Spin();
  EXPECT(throws(ROPLAT_CLOSED, "", [&] { return node->Advertise<int>("/late"); }));
}

TEST(exit_under_a_stream_of_callbacks_keeps_its_status) {
  for (const bool is_global : {false, true}) {
    EXPECT(status_of_child([&] {
             static std::atomic<int> calls = 0;
             Subscription local;
             (is_global ? globals.subscription : local) = stream([] { ++calls; });
             EXPECT(eventually([] { return calls > 3; }));
             std::exit(7);
           }) == 7);
  }
  EXPECT(status_of_child([] {
           static std::atomic<bool> is_kept = false;
           globals.subscription = stream([] {
             if (is_kept) {
               std::exit(8);
             }
           });
           is_kept = true;
           pause();
         }) == 8);
}

TEST(a_forked_child_is_refused_and_harms_nothing) {
  const auto node = make_node();
  Queue<int> got;
  const auto subscription = node->Subscribe<int>("/numbers", got.pusher());
  auto in = node->Subscribe<int>("/numbers");
  const auto out = node->Advertise<int>("/numbers");
  const auto client = node->CreateClient<int, int>("/none");
  const auto registry = node->Registry();
  // It is inside its handle at the fork.
  auto waiter = std::async(std::launch::async, [&] {
    return throws(ROPLAT_CLOSED, "", [&] { client.WaitForServer(); });
  });
  // Threads that allocate at the fork may leave the sanitizer's heap locked, so let them go idle.
  EXPECT(waiter.wait_for(30ms) == std::future_status::timeout);
  EXPECT(status_of_child([&] {
           EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return out.Publish(1); }));
           EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return out.Loan(); }));
           EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return in.TryRecv(); }));
           EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return *client.Call(1); }));
           EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return registry.Nodes(); }));
           EXPECT(throws(ROPLAT_FORKED, "fork", [&] { return node->AnnounceLiveliness(); }));
           for (const Handle* handle : std::initializer_list<const Handle*>{
                    &subscription, &in, &out, &client, &registry, node.get()}) {
             handle->Close();
           }
           make_node("child")->Advertise<int>("/numbers").Publish(2);
           _exit(0);
         }) == 0);
  EXPECT(got.pop() == 2 && in.Recv(kPatience) == 2);
  out.Publish(3);
  EXPECT(got.pop() == 3 && in.Recv(kPatience) == 3);
  client.Close();
  EXPECT(waiter.get());
}

TEST(a_killed_server_gives_its_own_error) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(kPatience.count());
    const auto service =
        make_node("server")->CreateService<int, int>("/fatal", [](int) { return raise(SIGKILL); });
    pause();
  }
  const auto client = make_node()->CreateClient<int, int>("/fatal");
  EXPECT(throws<roplat::ServerGone>(ROPLAT_SERVER_GONE, "/fatal",
                                    [&] { return *client.Call(0, kPatience); }));
  EXPECT(exit_status(child) == 128 + SIGKILL);
}

TEST(receives_that_give_up_lose_nothing) {
  const auto node = make_node();
  auto in = node->Subscribe<int>("/numbers");
  const auto out = node->Advertise<int>("/numbers");
  auto sender = std::async(std::launch::async, [&] {
    for (int number = 0; number < 500; ++number) {
      out.Publish(number);
      std::this_thread::sleep_for(20us);
    }
  });
  for (int next = 0; next < 500;) {
    try {
      EXPECT(in.Recv(5us) == next);
      ++next;
    } catch (const roplat::TimeoutError&) {
      std::this_thread::yield();
    }
  }
  sender.get();
}

TEST(what_a_callback_throws_is_reported_and_the_handle_goes_on) {
  int kind = 0;
  with_each_callback([&](const NodePointer& node, const auto& make, const Action& provoke) {
    const std::string text = "trouble " + std::to_string(++kind);
    std::atomic<int> calls = 0;
    const Handle handle = make([&] {
      ++calls;
      throw std::runtime_error(text);
    });
    provoke_until(provoke, [&] { return calls >= 2; });
    provoke_until(provoke, [&] {
      const auto all = node->Diagnostics();
      return std::count_if(all.begin(), all.end(), [&](const Diagnostic& found) {
               return found.kind == "callback_failure" && has(found.message, text);
             }) != 0;
    });
  });
  const auto node = make_node("odd");
  const auto timer =
      node->CreateTimer(1ms, [] { throw 1; });  // NOLINT(bugprone-std-exception-baseclass)
  EXPECT(reports(node, "callback_failure", "no std::exception"));

  auto in = node->Subscribe<int>("/numbers");
  node->Advertise<int>("/numbers").Publish(1);
  EXPECT(throws(ROPLAT_FULL, "mine", [&] {
    in.RecvInPlace(kPatience, [](int) { throw roplat::Error(ROPLAT_FULL, "mine"); });
  }));
}

TEST(a_callback_calls_a_service_and_drops_its_own_handle) {
  const auto server = make_node("server");
  const auto service = server->CreateService<int, int>("/echo", [](int number) { return number; });
  with_each_callback([](const NodePointer& node, const auto& make, const Action& provoke) {
    struct Shared {
      Handle own;
      std::atomic<bool> is_kept = false;
      std::atomic<int> answer = 0;
    };
    auto shared = std::make_shared<Shared>();
    shared->own = make([shared, node] {
      if (shared->is_kept) {
        shared->own = {};
        shared->answer += *node->CreateClient<int, int>("/echo").Call(5, kPatience);
      }
    });
    shared->is_kept = true;
    provoke_until(provoke, [&] { return shared->answer != 0; });
    EXPECT(eventually([&] { return shared.use_count() == 1; }) && shared->answer == 5);
  });
}

TEST(destroying_a_handle_waits_for_its_callback) {
  with_each_callback([](const NodePointer&, const auto& make, const Action& provoke) {
    std::atomic<int> begun = 0;
    std::atomic<int> ended = 0;
    Handle handle = make([&] {
      ++begun;
      std::this_thread::sleep_for(200ms);
      ++ended;
    });
    provoke_until(provoke, [&] { return begun != 0; });
    handle = {};
    EXPECT(ended == begun);
  });
}

TEST(cancel_does_not_wait_for_the_callback) {
  Queue<bool> begun;
  Queue<bool> go;
  const auto timer = make_node()->CreateTimer(1ms, [&] {
    begun.push(true);
    go.pop();
  });
  begun.pop();
  timer.Cancel();
  go.push(true);
}

TEST(misuse_is_an_error) {
  const auto node = make_node();
  EXPECT(throws(ROPLAT_INVALID_HANDLE, "null", [] { return Publisher<int>().Publish(1); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "null character",
                [&] { return node->Advertise<int>(std::string("/a\0b", 4)); }));
  auto in = node->Subscribe<int>("/numbers");
  node->Advertise<int>("/numbers").Publish(1);
  in.RecvInPlace(kPatience, [&](const int& number) {
    EXPECT(std::async(std::launch::async, [&] {
             return throws(ROPLAT_BUSY, "one thread", [&] { return in.TryRecv(); });
           }).get());
    in.Close();
    EXPECT(number == 1);
  });

  const auto out = node->Advertise<int>("/numbers");
  std::atomic<bool> has_begun = false;
  auto sender = std::async(std::launch::async, [&] {
    return throws(ROPLAT_CLOSED, "", [&] {
      for (;; has_begun = true) {
        out.Publish(1);
      }
    });
  });
  EXPECT(eventually([&] { return has_begun.load(); }));
  out.Close();
  EXPECT(sender.get());
}
