// The C++ ends, used well.
#include <roplat/comm.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "expect.h"
#include "messages.h"

using namespace std::chrono_literals;
using namespace roplat::comm;
namespace ipc = roplat::ipc;

static_assert(!std::is_copy_constructible_v<Producer<Pose>>);
static_assert(std::is_nothrow_move_assignable_v<Subscriber<Pose>>);
static_assert(!std::is_copy_constructible_v<Loan<Pose>>);
static_assert(std::is_same_v<decltype(*std::declval<Borrow<Pose>>()), const Pose&>);
static_assert(roplat::Timeout(std::chrono::hours::max()).nanos() == ROPLAT_FOREVER);
static_assert(roplat::Timeout(-1s).nanos() == 0 && roplat::Timeout(1.5ms).nanos() == 1'500'000);

// AddressSanitizer calls this for each allocation, the library's too.
static thread_local int allocations = 0;
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t /*size*/) {
  ++allocations;
}

TEST(the_hot_path_and_its_refusals_allocate_nothing) {
  auto out = ipc::Rendezvous().capacity(2).producer<int>("lab/ring");
  auto in = ipc::consumer<int>("lab/ring");
  auto publisher = ipc::publisher<int>("lab/latest");
  auto subscriber = ipc::subscriber<int>("lab/latest");
  int warm = 0;
  for (int round = 0; round < 1000; ++round) {
    out.loan().commit();
    EXPECT(out.try_push(round) && !out.try_push(0) && in.borrow());
    EXPECT(in.try_pop() == round && !in.try_pop());
    publisher.publish(round);
    EXPECT(subscriber.get_latest() == round && subscriber.get_fresh(1h));
    warm = round == 0 ? allocations : warm;
  }
  EXPECT(warm > 0 && allocations == warm);
}

TEST(a_ring_holds_exactly_its_capacity) {
  auto [out, in] = create_ring_buffer<int>(2);
  EXPECT(out.try_push(1) && out.try_push(2) && !out.try_push(3));
  EXPECT(out.capacity() == 2 && out.unread() == 2 && in.unread() == 2);
  EXPECT(in.try_pop() == 1 && in.pop() == 2 && !in.try_pop());
}

TEST(a_stream_between_threads_loses_nothing) {
  auto [out, in] = create_ring_buffer<Pose>(8);
  std::thread writer([producer = std::move(out)]() mutable {
    for (std::uint64_t number = 0; number < 10'000; ++number) {
      producer.push({0.5, number}, kPatience);
    }
  });
  for (std::uint64_t number = 0; number < 10'000; ++number) {
    EXPECT(in.pop(kPatience).number == number);
  }
  writer.join();
  EXPECT(in.status() == Status::PeerGone);
}

TEST(status_and_errors_follow_the_peer) {
  auto out = ipc::producer<Pose>("lab/pose");
  EXPECT(!out.try_push({}) && out.status() == Status::NotReady);
  EXPECT(throws<roplat::NotReady>(ROPLAT_NOT_READY, "lab/pose", [&] { out.push({}, 1ms); }));
  EXPECT(throws<roplat::SchemaMismatch>(ROPLAT_SCHEMA_MISMATCH, "Size",
                                        [] { return ipc::consumer<Size>("lab/pose"); }));
  EXPECT(out.status() == Status::SchemaMismatch);

  auto in = ipc::consumer<Pose>("lab/pose");
  out.wait_ready(kPatience);
  EXPECT(out.status() == Status::Connected);
  EXPECT(throws<roplat::TimeoutError>(ROPLAT_TIMEOUT, "", [&] { return in.pop(1ms); }));
  out.push({});
  in = {};
  EXPECT(!out.try_push({}) && out.status() == Status::PeerGone);
  EXPECT(throws<roplat::PeerGone>(ROPLAT_PEER_GONE, "lab/pose", [&] { out.push({}); }));
  EXPECT(out.discard_unread() == 1);
}

TEST(a_subscriber_knows_how_fresh_its_value_is) {
  auto [out, ins] = create_triple_buffer<int>(2);
  Subscriber<int>& in = ins[0];
  EXPECT(out.subscribers() == 2 && !in.get_latest() && !in.age() && !in.borrow());
  out.publish(1);
  out.publish(2);
  EXPECT(in.has_new() && in.get_latest() == 2 && in.is_new() && in.skipped() == 1);
  EXPECT(!in.has_new() && in.get_latest() == 2 && !in.is_new());
  EXPECT(in.get_fresh(1h) == 2 && !in.get_fresh(0s) && in.age() < 1h);
  EXPECT(ins[1].wait_new(0s) == 2);

  out.publish(3);
  in.wait(kPatience);
  const Latest<int> latest = in.borrow();
  out.close();
  EXPECT(*latest == 3 && latest.is_new() && latest.skipped() == 0 && latest.age() > 0s);
  EXPECT(!latest.publisher_alive() && !ins[1].publisher_alive());
}

TEST(only_a_committed_loan_is_sent) {
  auto [out, in] = create_ring_buffer<Pose>(1);
  out.loan()->number = 1;
  EXPECT(!in.borrow());
  Loan<Pose> loan = out.loan_within(kPatience);
  *loan = {0.5, 2};
  loan.commit();
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "over", [&] { loan.commit(); }));

  loan = out.loan();
  EXPECT(!loan && throws(ROPLAT_FULL, "full", [&] { return loan->x; }));
  EXPECT(in.borrow_within(kPatience)->number == 2);
  EXPECT(in.unread() == 0);
}

TEST(a_message_larger_than_the_stack_moves_in_place) {
  auto out = ipc::Rendezvous().capacity(1).producer<Image>("lab/image");
  auto in = ipc::consumer<Image>("lab/image");
  Loan<Image> loan = out.loan();
  loan->pixels[sizeof(Image) - 1] = 9;
  loan.commit();
  EXPECT(in.borrow()->pixels[sizeof(Image) - 1] == 9);
}

TEST(larger_and_empty_messages_move_by_value) {
  std::array<std::uint16_t, 1000> words{};
  words.back() = 5;
  auto [out, in] = create_ring_buffer<decltype(words)>(2);
  EXPECT(out.try_push(words) && out.try_push(words) && in.try_pop() == words && in.pop() == words);

  auto [ticker, ticks] = create_ring_buffer<Tick>(1);
  EXPECT(ticker.try_push({}) && ticks.try_pop() && !ticks.try_pop());
}

TEST(slices_of_any_length_arrive_exactly) {
  using Bytes = Slice<std::uint8_t>;
  auto out = ipc::Rendezvous().payload_bytes(1024).producer<Bytes>("lab/bytes");
  auto in = ipc::consumer<Bytes>("lab/bytes");
  for (const std::size_t len : {0U, 1U, 65'536U, 8U << 20U}) {
    const std::vector<std::uint8_t> bytes(len, static_cast<std::uint8_t>(len + 1));
    EXPECT(out.try_push(bytes) && in.try_pop() == bytes);
    out.push(bytes, kPatience);
    EXPECT(in.pop(kPatience) == bytes);
  }
  EXPECT(throws(ROPLAT_TOO_LARGE, "limit", [&] { return out.loan((256U << 20U) + 1); }));
}

TEST(a_frame_has_a_header_and_data) {
  using Row = Frame<Size, double>;
  auto out = ipc::publisher<Row>("lab/row");
  auto in = ipc::subscriber<Row>("lab/row");
  const std::vector<double> data{1.5, 2.5};
  out.publish({Size{2}, data});
  const Row row = in.wait_new(kPatience);
  EXPECT(row.header.width == 2 && row.data == data);

  Loan<Row> loan = out.loan(3);
  loan.header().width = 3;
  std::fill(loan.begin(), loan.end(), 4.0);
  loan.commit();
  const Latest<Row> latest = in.borrow();
  out.publish(row);
  EXPECT(latest.header().width == 3 && latest.size() == 3 && latest[2] == 4.0);
}

TEST(batches_stop_at_a_refusal) {
  auto [out, in] = create_ring_buffer<int>(4);
  EXPECT(out.try_push_batch(std::vector{1, 2, 3, 4, 5}) == 4);
  std::vector<int> appended{0};
  EXPECT(in.try_pop_batch(appended, 1) == 1 && appended == std::vector{0, 1});
  std::array<int, 4> filled{};
  EXPECT(in.try_pop_batch(filled) == 3 && filled == std::array{2, 3, 4, 0});
}

TEST(an_observer_takes_nothing_and_counts_what_it_missed) {
  auto observer = ipc::Rendezvous().history(4).observer<int>("lab/count");
  auto out = ipc::Rendezvous().capacity(4).producer<int>("lab/count");
  auto in = ipc::consumer<int>("lab/count");
  for (int number = 0; number < 100; ++number) {
    EXPECT(out.try_push(number) && in.try_pop() == number);
  }
  std::vector<int> seen;
  observer.try_pop_batch(seen, 100);
  EXPECT(seen.back() == 99 && observer.missed() > 0 && seen.size() + observer.missed() == 100);
}

TEST(an_end_with_no_type_gets_the_layout_and_the_bytes) {
  auto in = ipc::subscriber("lab/pose");
  EXPECT(throws<roplat::NotReady>(ROPLAT_NOT_READY, "no type", [&] { return in.layout(); }));
  auto out = ipc::publisher<Pose>("lab/pose");
  EXPECT(in.layout() == Pose_LAYOUT);
  out.publish({0.5, 7});
  const std::vector<std::byte> bytes = in.wait_new(kPatience);
  Pose pose{};
  EXPECT(bytes.size() == sizeof pose);
  std::memcpy(&pose, bytes.data(), sizeof pose);
  EXPECT(pose.number == 7);

  EXPECT(roplat_get_latest(in.handle(), &pose, 8) == ROPLAT_INVALID_ARGUMENT);
  auto typed = Subscriber<Pose>::from_handle(std::move(in).into_handle());
  EXPECT(typed.borrow()->number == 7);
}

TEST(a_handle_of_another_type_stays_with_its_owner) {
  auto [out, in] = create_ring_buffer<Pose>(1);
  roplat_end* const handle = std::move(in).into_handle();
  EXPECT(throws(ROPLAT_SCHEMA_MISMATCH, "", [&] { return Consumer<Size>::from_handle(handle); }));
  EXPECT(throws(ROPLAT_INVALID_HANDLE, "", [&] { return Producer<Pose>::from_handle(handle); }));
  EXPECT(out.try_push({}) && Consumer<Pose>::from_handle(handle).try_pop());
}

TEST(layouts_are_those_of_rust) {
  using Nested = std::array<roplat::BoundedVec<std::int16_t, 3>, 2>;
  EXPECT(layout<Nested>() == "[BoundedVec<i16,3>;2]");
  EXPECT(layout<Frame<roplat::BoundedStr<4>, float>>() == "Frame<BoundedStr<4>,f32>");
  EXPECT(layout<Slice<bool>>() == "[bool]");

  std::array<char, 64> uri{};
  std::snprintf(uri.data(), uri.size(), "roplat-ipc://lab/pose?msg=%lx&v=1", schema_id<Pose>());
  const auto out = ipc::producer<Pose>(uri.data());
  EXPECT(ipc::consumer<Pose>("lab/pose").status() == Status::Connected);
}

TEST(a_rendezvous_checks_its_settings_and_keeps_directories_apart) {
  const auto out = ipc::producer<int>("lab/count");
  const char* const here = std::getenv("ROPLAT_RUNTIME_DIR");
  const auto elsewhere = ipc::Rendezvous::in_dir(std::string(here != nullptr ? here : "") + "/b");
  EXPECT(elsewhere.consumer<int>("lab/count").status() == Status::NotReady);
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "capacity", [&] { return elsewhere.capacity(0); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "null",
                [] { return ipc::consumer<int>(std::string("lab/count\0b", 11)); }));
}

TEST(one_wait_covers_many_ends) {
  auto ring = create_ring_buffer<int>(1);
  auto out = ipc::publisher<Pose>("lab/pose");
  auto in = ipc::subscriber<Pose>("lab/pose");
  EXPECT(throws(ROPLAT_TIMEOUT, "", [&] { return wait_any({ring.second, in}, 1ms); }));
  std::thread writer([&] { out.publish({}); });
  EXPECT(wait_any({ring.second, in}, kPatience) == 1);
  writer.join();
  EXPECT(throws(ROPLAT_BUSY, "", [&] { return wait_any({in, in}); }));
}

TEST(a_descriptor_is_readable_while_there_is_a_message) {
  auto out = ipc::producer<int>("lab/count");
  auto in = ipc::consumer<int>("lab/count");
  const int descriptor = in.descriptor();
  EXPECT(!is_readable(descriptor, 0ms));
  out.push(1);
  EXPECT(is_readable(descriptor, kPatience) && in.try_pop() == 1 && !in.try_pop());
  EXPECT(!is_readable(descriptor, 0ms));
}
