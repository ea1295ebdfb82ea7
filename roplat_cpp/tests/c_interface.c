// The C interface, used well and used badly.
#include <roplat.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"
#include "messages.h"

#define SAYS(words) (strstr(roplat_last_error(), words) != NULL)

static roplat_end* open_pose(uint32_t role) {
  roplat_end* end = NULL;
  EXPECT(roplat_open("c/pose", role, Pose_LAYOUT, NULL, &end) == ROPLAT_OK);
  return end;
}

static uint64_t get(roplat_end* end, uint32_t property) {
  uint64_t value = 0;
  EXPECT(roplat_get(end, property, &value) == ROPLAT_OK);
  return value;
}

TEST(c_ring_between_processes) {
  const roplat_options options = {.capacity = 2};
  roplat_end* producer = NULL;
  EXPECT(roplat_open("c/pose", ROPLAT_PRODUCER, Pose_LAYOUT, &options, &producer) == ROPLAT_OK);
  Pose poses[3] = {{1.5, 1}, {2.5, 2}, {3.5, 3}};
  EXPECT(roplat_try_push(producer, poses, sizeof(Pose)) == ROPLAT_NOT_READY);
  EXPECT(SAYS("c/pose"));

  roplat_end* consumer = open_pose(ROPLAT_CONSUMER);
  size_t count = 0;
  EXPECT(roplat_try_push_batch(producer, poses, sizeof(Pose), 3, &count) == ROPLAT_FULL);
  EXPECT(count == 2);
  EXPECT(get(consumer, ROPLAT_UNREAD) == 2);
  EXPECT(roplat_push(producer, poses, sizeof(Pose), 1000) == ROPLAT_TIMEOUT);
  EXPECT(roplat_close(producer) == ROPLAT_OK);

  Pose pose;
  EXPECT(roplat_pop(consumer, &pose, sizeof pose, ROPLAT_FOREVER) == ROPLAT_OK);
  EXPECT(pose.number == 1);
  EXPECT(roplat_try_pop_batch(consumer, poses, sizeof(Pose), 3, &count) == ROPLAT_OK);
  EXPECT(count == 1);
  EXPECT(poses[0].number == 2);
  EXPECT(roplat_try_pop(consumer, &pose, sizeof pose) == ROPLAT_EMPTY);
  EXPECT(roplat_pop(consumer, &pose, sizeof pose, ROPLAT_FOREVER) == ROPLAT_PEER_GONE);
  EXPECT(roplat_close(consumer) == ROPLAT_OK);
}

TEST(c_latest_value) {
  roplat_end* publisher = NULL;
  roplat_end* subscribers[2];
  EXPECT(roplat_create_triple_buffer("u32", 2, &publisher, subscribers) == ROPLAT_OK);
  uint32_t value = 0;
  EXPECT(roplat_get_latest(subscribers[0], &value, sizeof value) == ROPLAT_EMPTY);
  EXPECT(get(subscribers[0], ROPLAT_AGE) == ROPLAT_FOREVER);
  for (value = 1; value <= 3; ++value) {
    EXPECT(roplat_publish(publisher, &value, sizeof value) == ROPLAT_OK);
  }
  EXPECT(roplat_wait_new(subscribers[0], &value, sizeof value, 0) == ROPLAT_OK);
  EXPECT(value == 3);
  EXPECT(get(subscribers[0], ROPLAT_SKIPPED) == 2);
  EXPECT(roplat_get_fresh(subscribers[1], &value, sizeof value, 0) == ROPLAT_EMPTY);
  EXPECT(roplat_get_fresh(subscribers[1], &value, sizeof value, ROPLAT_FOREVER) == ROPLAT_OK);
}

TEST(c_messages_of_each_small_size_are_copied_exactly) {
  for (size_t size = 1; size <= 80; ++size) {
    char layout[32];
    snprintf(layout, sizeof layout, "[u8;%zu]", size);
    roplat_end* producer = NULL;
    roplat_end* consumer = NULL;
    EXPECT(roplat_create_ring_buffer(layout, 1, &producer, &consumer) == ROPLAT_OK);
    uint8_t sent[81] = {0};
    uint8_t received[81] = {0};
    for (size_t index = 0; index < size; ++index) {
      sent[index] = (uint8_t)(index + 1);
    }
    EXPECT(roplat_try_push(producer, sent, size) == ROPLAT_OK);
    EXPECT(roplat_try_pop(consumer, received, size) == ROPLAT_OK);
    EXPECT(memcmp(sent, received, sizeof sent) == 0);
  }
}

TEST(c_a_reader_with_no_type_checks_the_size_when_it_learns_it) {
  roplat_end* consumer = NULL;
  EXPECT(roplat_open("c/pose", ROPLAT_CONSUMER, NULL, NULL, &consumer) == ROPLAT_OK);
  Pose pose = {0.5, 7};
  EXPECT(roplat_try_pop(consumer, &pose, 1) == ROPLAT_EMPTY);
  EXPECT(roplat_try_push(open_pose(ROPLAT_PRODUCER), &pose, sizeof pose) == ROPLAT_OK);
  pose.number = 0;
  EXPECT(roplat_try_pop(consumer, &pose, 1) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_try_pop(consumer, &pose, sizeof pose) == ROPLAT_OK);
  EXPECT(pose.number == 7);
}

TEST(c_variable_payloads) {
  roplat_end* producer = NULL;
  roplat_end* consumer = NULL;
  EXPECT(roplat_create_ring_buffer("Frame<u8,u16>", 4, &producer, &consumer) == ROPLAT_OK);
  uint16_t frame[3] = {7, 8, 9};
  EXPECT(roplat_try_push(producer, frame, 5) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_try_push(producer, frame, 0) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_try_push(producer, frame, sizeof frame) == ROPLAT_OK);
  EXPECT(roplat_try_pop(consumer, frame, sizeof frame) == ROPLAT_INVALID_ARGUMENT);

  roplat_view view;
  EXPECT(roplat_loan(producer, SIZE_MAX, &view) == ROPLAT_TOO_LARGE);
  EXPECT(roplat_borrow(consumer, &view) == ROPLAT_OK);
  EXPECT(view.size == 6);
  EXPECT(view.len == 2);
  EXPECT(memcmp(view.data, &frame[1], 4) == 0);
  EXPECT(roplat_commit(consumer) == ROPLAT_INVALID_HANDLE);
  EXPECT(roplat_release(consumer) == ROPLAT_OK);
  EXPECT(roplat_release(consumer) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_commit(producer) == ROPLAT_INVALID_ARGUMENT);
}

static void expect_every_call_gives(roplat_result code, roplat_end* end) {
  Pose pose = {0};
  roplat_view view;
  roplat_end_status status = ROPLAT_STATUS_CONNECTED;
  const char* layout = NULL;
  size_t count = 0;
  uint64_t value = 0;
  int descriptor = 0;
  const roplat_result results[] = {
      roplat_try_push(end, &pose, sizeof pose),
      roplat_push(end, &pose, sizeof pose, ROPLAT_FOREVER),
      roplat_publish(end, &pose, sizeof pose),
      roplat_try_push_batch(end, &pose, sizeof pose, 1, &count),
      roplat_loan(end, 0, &view),
      roplat_loan_within(end, 0, ROPLAT_FOREVER, &view),
      roplat_commit(end),
      roplat_discard_unread(end, &count),
      roplat_try_pop(end, &pose, sizeof pose),
      roplat_pop(end, &pose, sizeof pose, ROPLAT_FOREVER),
      roplat_try_pop_batch(end, &pose, sizeof pose, 1, &count),
      roplat_get_latest(end, &pose, sizeof pose),
      roplat_get_fresh(end, &pose, sizeof pose, 0),
      roplat_wait_new(end, &pose, sizeof pose, ROPLAT_FOREVER),
      roplat_borrow(end, &view),
      roplat_borrow_within(end, ROPLAT_FOREVER, &view),
      roplat_release(end),
      roplat_wait(end, ROPLAT_FOREVER),
      roplat_wait_ready(end, ROPLAT_FOREVER),
      roplat_wait_any(&end, 1, ROPLAT_FOREVER, &count),
      roplat_descriptor(end, &descriptor),
      roplat_status(end, &status),
      roplat_get(end, ROPLAT_UNREAD, &value),
      roplat_get_layout(end, &layout),
      roplat_check(end, ROPLAT_PRODUCER, NULL),
      roplat_close(end),
  };
  for (size_t index = 0; index < sizeof results / sizeof *results; ++index) {
    EXPECT(results[index] == code);
  }
  EXPECT(roplat_interrupt(end) == false);
}

TEST(c_null_foreign_and_closed_handles) {
  expect_every_call_gives(ROPLAT_INVALID_HANDLE, NULL);
  EXPECT(SAYS("null"));
  Pose no_end = {0};
  expect_every_call_gives(ROPLAT_INVALID_HANDLE, (roplat_end*)&no_end);

  roplat_end* closed = open_pose(ROPLAT_PRODUCER);
  EXPECT(roplat_close(closed) == ROPLAT_OK);
  roplat_end* successor = open_pose(ROPLAT_PRODUCER);
  expect_every_call_gives(ROPLAT_CLOSED, closed);
  EXPECT(roplat_close(successor) == ROPLAT_OK);
}

TEST(c_wrong_roles_sizes_and_pointers_lose_nothing) {
  roplat_end* producer = open_pose(ROPLAT_PRODUCER);
  roplat_end* consumer = open_pose(ROPLAT_CONSUMER);
  Pose pose = {0.5, 7};
  EXPECT(roplat_try_push(producer, &pose, sizeof pose) == ROPLAT_OK);

  EXPECT(roplat_try_push(consumer, &pose, sizeof pose) == ROPLAT_INVALID_HANDLE);
  EXPECT(SAYS("consumer, not producer"));
  EXPECT(roplat_publish(producer, &pose, sizeof pose) == ROPLAT_INVALID_HANDLE);
  EXPECT(roplat_get_latest(consumer, &pose, sizeof pose) == ROPLAT_INVALID_HANDLE);
  EXPECT(roplat_try_pop(consumer, &pose, 8) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(SAYS("16 bytes, not 8"));
  EXPECT(roplat_try_push(producer, &pose, 8) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_try_push(producer, NULL, sizeof pose) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_try_pop(consumer, NULL, sizeof pose) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_try_pop_batch(consumer, &pose, sizeof pose, 1, NULL) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_borrow(consumer, NULL) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_get(consumer, 99, &pose.number) == ROPLAT_INVALID_ARGUMENT);
  roplat_view view;
  EXPECT(roplat_loan(producer, 1, &view) == ROPLAT_INVALID_ARGUMENT);
  EXPECT(roplat_check(consumer, ROPLAT_CONSUMER, Size_LAYOUT) == ROPLAT_SCHEMA_MISMATCH);

  EXPECT(get(consumer, ROPLAT_UNREAD) == 1);
  pose.number = 0;
  EXPECT(roplat_try_pop(consumer, &pose, sizeof pose) == ROPLAT_OK);
  EXPECT(pose.number == 7);
}

TEST(c_bad_arguments_to_open) {
  roplat_end* end = open_pose(ROPLAT_PRODUCER);
  EXPECT(roplat_open("c/pose", ROPLAT_PRODUCER, Pose_LAYOUT, NULL, &end) == ROPLAT_IN_USE);
  EXPECT(end == NULL);
  EXPECT(roplat_open("c/pose", ROPLAT_CONSUMER, "u8", NULL, &end) == ROPLAT_SCHEMA_MISMATCH);
  const roplat_options huge = {.capacity = SIZE_MAX};
  const roplat_result results[] = {
      roplat_open(NULL, ROPLAT_CONSUMER, "u8", NULL, &end),
      roplat_open("../up", ROPLAT_CONSUMER, "u8", NULL, &end),
      roplat_open("c/\xff", ROPLAT_CONSUMER, "u8", NULL, &end),
      roplat_open("c/other", 0, "u8", NULL, &end),
      roplat_open("c/other", ROPLAT_PRODUCER, NULL, NULL, &end),
      roplat_open("c/other", ROPLAT_PRODUCER, "Pose(", NULL, &end),
      roplat_open("c/other", ROPLAT_PRODUCER, "u8", &huge, &end),
      roplat_open("c/other", ROPLAT_PRODUCER, "u8", NULL, NULL),
      roplat_create_ring_buffer("u8", 0, &end, &end),
      roplat_create_triple_buffer("u8", 1, &end, NULL),
      roplat_wait_any(NULL, 0, ROPLAT_FOREVER, &(size_t){0}),
  };
  for (size_t index = 0; index < sizeof results / sizeof *results; ++index) {
    EXPECT(results[index] == ROPLAT_INVALID_ARGUMENT);
  }
}

TEST(c_past_the_limit_of_handles_none_is_left_open) {
  enum { LIMIT = 16384 };
  roplat_end* subscribers[128];
  roplat_end* publisher = NULL;
  for (int opened = 0; opened < LIMIT - 128; opened += 128) {
    EXPECT(roplat_create_triple_buffer("u8", 127, &publisher, subscribers) == ROPLAT_OK);
  }
  EXPECT(roplat_create_triple_buffer("u8", 128, &publisher, subscribers) == ROPLAT_IN_USE);
  EXPECT(SAYS("16384"));
  EXPECT(roplat_create_triple_buffer("u8", 127, &publisher, subscribers) == ROPLAT_OK);
}
