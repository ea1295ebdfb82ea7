// Link from plain C.
#include <roplat.h>
#include <semaphore.h>
#include <string.h>

#include "../harness.h"
#include "messages.h"

#define OK(call) EXPECT((call) == ROPLAT_OK)
#define FAILS(code, words, call) EXPECT(fails(code, words, call))

static const uint64_t patience = 30000000000;

static roplat_string string_of(const char* text) { return (roplat_string){text, strlen(text)}; }

static bool is(roplat_string text, const char* wanted) {
  return (bool)(text.size == strlen(wanted) && memcmp(text.data, wanted, text.size) == 0);
}

static bool fails(roplat_result code, const char* words, roplat_result got) {
  return (bool)(got == code && strstr(roplat_last_error(), words) != NULL);
}

static roplat_type pose_type(void) {
  return (roplat_type){.encoding = ROPLAT_ENCODING_TRANSPARENT, .schema = string_of(Pose_LAYOUT)};
}

static roplat_handle* make_node(void) {
  roplat_handle* context = NULL;
  roplat_handle* node = NULL;
  OK(roplat_init(&(roplat_link_options){.robot_id = "robot"}, &context));
  OK(roplat_create_node(context, "plain", &node));
  OK(roplat_link_close(context));
  return node;
}

struct Inbox {
  sem_t arrived;
  Pose pose;
  int releases;
};

static roplat_result keep_pose(void* user, const roplat_sample* sample) {
  struct Inbox* inbox = user;
  roplat_sample_info info;
  OK(roplat_get_sample_info(sample, &info));
  EXPECT(sample->size == sizeof(Pose) && is(info.topic, "/pose") && is(info.sender, "plain"));
  inbox->pose = *(const Pose*)sample->data;
  sem_post(&inbox->arrived);
  return ROPLAT_OK;
}

static void count_release(void* user) { ++((struct Inbox*)user)->releases; }

static roplat_result advance(void* user, const roplat_request* request) {
  (void)user;
  Pose pose = *(const Pose*)request->data;
  if (pose.number++ == 0) {
    return roplat_fail(ROPLAT_FAILED, "zero is no start");
  }
  return roplat_reply(request, &(roplat_payload){.data = &pose, .size = sizeof pose});
}

static roplat_result copy_reply(void* user, const roplat_string* reply) {
  memcpy(user, reply->data, reply->size);
  return ROPLAT_OK;
}

static roplat_result copy_double(void* user, const roplat_parameter_value* value) {
  *(double*)user = value->double_value;
  return ROPLAT_OK;
}

TEST(c_publishes_and_subscribes) {
  roplat_handle* const node = make_node();
  const roplat_topic topic = {.name = "/pose"};
  const roplat_type type = pose_type();
  struct Inbox inbox = {.releases = 0};
  sem_init(&inbox.arrived, 0, 0);
  roplat_handle* subscription = NULL;
  roplat_handle* in = NULL;
  roplat_handle* out = NULL;
  OK(roplat_subscribe(node, &topic, &type, keep_pose, &inbox, count_release, &subscription));
  OK(roplat_create_subscriber(node, &topic, &type, &in));
  OK(roplat_advertise(node, &topic, &type, &out));
  EXPECT(roplat_receive(in, 0, keep_pose, &inbox) == ROPLAT_EMPTY);

  void* bytes = NULL;
  size_t passed_over = 9;
  OK(roplat_begin_loan(out, sizeof(Pose), &bytes));
  *(Pose*)bytes = (Pose){1.0, 7};
  OK(roplat_end_loan(out, true, &passed_over));
  sem_wait(&inbox.arrived);
  OK(roplat_link_close(subscription));
  EXPECT(passed_over == 0 && inbox.pose.number == 7 && inbox.releases == 1);

  OK(roplat_send(out, &(roplat_payload){.data = &(Pose){1.0, 8}, .size = sizeof(Pose)}, true,
                 NULL));
  OK(roplat_receive(in, patience, keep_pose, &inbox));
  OK(roplat_receive(in, patience, keep_pose, &inbox));
  EXPECT(inbox.pose.number == 8);
}

TEST(c_serves_calls_and_has_parameters) {
  roplat_handle* const node = make_node();
  const roplat_type type = pose_type();
  roplat_handle* service = NULL;
  roplat_handle* client = NULL;
  OK(roplat_create_service(node, "/advance", &type, &type, advance, NULL, NULL, &service));
  OK(roplat_create_client(node, "/advance", &type, &type, &client));
  Pose pose = {0.0, 0};
  const roplat_payload request = {.data = &pose, .size = sizeof pose};
  FAILS(ROPLAT_HANDLER_FAILED, "no start",
        roplat_call(client, &request, patience, copy_reply, &pose));
  pose.number = 1;
  OK(roplat_call(client, &request, patience, copy_reply, &pose));
  EXPECT(pose.number == 2);

  roplat_handle* own = NULL;
  roplat_handle* remote = NULL;
  OK(roplat_open_parameters(node, NULL, &own));
  OK(roplat_open_parameters(node, "plain", &remote));
  const roplat_parameter_value three = {.value_type = ROPLAT_VALUE_TYPE_INT, .int_value = 3};
  OK(roplat_declare_parameter(
      own, &(roplat_declaration){.name = string_of("gain"), .default_value = three}));
  double gain = 0;
  OK(roplat_get_parameter(remote, "gain", ROPLAT_VALUE_TYPE_DOUBLE, patience, copy_double, &gain));
  EXPECT(gain == 3);
  FAILS(ROPLAT_INVALID_HANDLE, "own", roplat_load_parameters(remote, "any.toml"));
}

TEST(c_is_told_of_each_wrong_argument) {
  roplat_handle* const node = make_node();
  const roplat_topic topic = {.name = "/pose"};
  const roplat_type type = pose_type();
  const roplat_payload payload = {.data = &(Pose){0.0, 0}, .size = sizeof(Pose)};
  struct Inbox inbox = {.releases = 0};
  roplat_handle* out = node;
  const roplat_result invalid = ROPLAT_INVALID_ARGUMENT;
  FAILS(invalid, "options", roplat_create_context(NULL, &out));
  EXPECT(out == NULL);
  FAILS(invalid, "profile",
        roplat_create_context(&(roplat_link_options){.robot_id = "r", .profile = 9}, &out));
  FAILS(invalid, "topic", roplat_advertise(node, NULL, &type, &out));
  FAILS(invalid, "type", roplat_advertise(node, &topic, NULL, &out));
  FAILS(invalid, "created", roplat_advertise(node, &topic, &type, NULL));
  FAILS(invalid, "encoding", roplat_advertise(node, &topic, &(roplat_type){.encoding = 9}, &out));
  FAILS(invalid, "name",
        roplat_advertise(node, &topic, &(roplat_type){.encoding = ROPLAT_ENCODING_PROTOBUF}, &out));
  FAILS(invalid, "layout",
        roplat_advertise(node, &topic, &(roplat_type){.encoding = ROPLAT_ENCODING_TRANSPARENT},
                         &out));
  FAILS(invalid, "level", roplat_report(node, 0, "name", string_of("")));
  FAILS(invalid, "severity", roplat_log(node, 7, string_of(""), NULL, 0, NULL));
  FAILS(invalid, "callback",
        roplat_subscribe(node, &topic, &type, NULL, &inbox, count_release, &out));
  FAILS(ROPLAT_INVALID_HANDLE, "null",
        roplat_subscribe(NULL, &topic, &type, keep_pose, &inbox, count_release, &out));
  FAILS(invalid, "created",
        roplat_subscribe(node, &topic, &type, keep_pose, &inbox, count_release, NULL));
  EXPECT(inbox.releases == 3);

  OK(roplat_advertise(node, &topic, &type, &out));
  FAILS(invalid, "payload", roplat_send(out, NULL, true, NULL));
  FAILS(invalid, "data", roplat_send(out, &(roplat_payload){.size = sizeof(Pose)}, true, NULL));
  FAILS(invalid, "16 bytes, not 3",
        roplat_send(out, &(roplat_payload){.data = "abc", .size = 3}, true, NULL));
  FAILS(invalid, "no open loan", roplat_end_loan(out, true, NULL));
  FAILS(invalid, "sample", roplat_get_sample_info(NULL, NULL));
  FAILS(invalid, "request", roplat_reply(NULL, &payload));

  roplat_end* end = NULL;
  uint64_t value = 0;
  OK(roplat_open("lab/pose", ROPLAT_PUBLISHER, Pose_LAYOUT, NULL, &end));
  FAILS(ROPLAT_INVALID_HANDLE, "no publisher", roplat_send(node, &payload, true, NULL));
  FAILS(ROPLAT_INVALID_HANDLE, "no handle", roplat_send((roplat_handle*)end, &payload, true, NULL));
  FAILS(ROPLAT_INVALID_HANDLE, "no handle", roplat_link_close((roplat_handle*)&value));
  FAILS(ROPLAT_INVALID_HANDLE, "no subscriber", roplat_receive(out, 0, keep_pose, &inbox));
  FAILS(ROPLAT_INVALID_HANDLE, "HasServer",
        roplat_link_get(out, ROPLAT_PROPERTY_HAS_SERVER, &value));
  OK(roplat_link_close(out));
  FAILS(ROPLAT_CLOSED, "closed", roplat_send(out, &payload, true, NULL));
  FAILS(ROPLAT_CLOSED, "closed", roplat_link_close(out));
}
