// Protobuf messages, and the samples of OpenEmber's description of Link, letter for letter.
#include <google/protobuf/descriptor.pb.h>
#include <openember/msgs/log/v1/log.pb.h>
#include <openember/msgs/node/v1/node.pb.h>
#include <openember/msgs/parameter/v1/parameter.pb.h>
#include <roplat/openember.h>

#include <concepts>
#include <cstdlib>

#include "support.h"

using openember::msgs::node::v1::NodeHeartbeat;
using openember::msgs::node::v1::NodeInfo;
using openember::msgs::parameter::v1::GetParameterRequest;
using openember::msgs::parameter::v1::GetParameterResponse;

// The samples are not formatted or linted, and have parameters that are unused or shadow.
// NOLINTBEGIN
// clang-format off
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wshadow"

namespace described {

namespace link {

enum class Profile {
    Auto,
    Peer,
    Router,
    Client,
};

struct Options {
    Profile profile = Profile::Auto;
    std::string listen;
    std::string connect;
    std::chrono::milliseconds retry_interval{2000};
};

}  // namespace link

struct RuntimeOptions {
    std::string robot_id;
    std::string namespace_name;
    link::Options link;
};

template <typename T>
struct MessageTraits;

template <typename T>
concept ProtobufMessage =
    requires(T msg, std::string* out, const void* data, int size) {
        { msg.SerializeToString(out) } -> std::same_as<bool>;
        { msg.ParseFromArray(data, size) } -> std::same_as<bool>;
    };

}  // namespace described

TEST(the_samples_of_a_node_run) {
openember::Init("robot_001");

auto node = openember::CreateNode("talker");

auto heard = node->CreateSubscriber<NodeHeartbeat>("/nodes/talker/heartbeat");

auto pub = node->Advertise<openember::msgs::node::v1::NodeHeartbeat>(
    "/nodes/talker/heartbeat");

openember::msgs::node::v1::NodeHeartbeat heartbeat;
heartbeat.set_node_name("talker");

pub.Publish(heartbeat);

// The node's own heartbeats have an instance.
EXPECT(eventually([&] { return heard.Recv(kPatience).SerializeAsString() == heartbeat.SerializeAsString(); }));

auto sub = node->Subscribe<openember::msgs::node::v1::NodeHeartbeat>(
    "/nodes/talker/heartbeat",
    [](const auto& heartbeat) {
        // use heartbeat
    });

EXPECT(eventually([&] { return pub.Publish(heartbeat), sub.Statistics().received != 0; }));

auto service = node->CreateService<GetParameterRequest, GetParameterResponse>(
    "/parameter/get",
    [](const auto& request) {
        GetParameterResponse response;
        return response;
    });

GetParameterRequest request;

auto client = node->CreateClient<GetParameterRequest, GetParameterResponse>(
    "/parameter/get");

auto response = client.Call(request, std::chrono::milliseconds(500));

// A loaded machine may need longer.
EXPECT(response || response.error().code() == ROPLAT_TIMEOUT);
EXPECT(client.Call(request, kPatience)->parameters().empty());

auto token = node->AnnounceLiveliness();

auto watcher = node->WatchLiveliness(
    "/nodes/**",
    [](const openember::link::LivelinessEvent& event) {
        // node online/offline
    });

Queue<openember::link::LivelinessEvent> events;
auto second = node->WatchLiveliness("/nodes/**", events.pusher());
EXPECT(events.pop().name == "/nodes/talker");
}

TEST(the_sample_of_a_router_runs) {
setenv("ROPLAT_LINK_LISTEN", "tcp/127.0.0.1:0", 1);

openember::RuntimeOptions options;
options.robot_id = "robot_001";
options.namespace_name = "lab";
options.link.profile = openember::link::Profile::Router;
options.link.listen = "tcp/0.0.0.0:7447";
options.link.connect = {};

openember::Init(options);

const auto listening = openember::GlobalContext().Listening();
EXPECT(listening.size() == 1 && listening[0].starts_with("tcp/127.0.0.1:"));
EXPECT(openember::GlobalContext().NamespaceName() == "lab");
}

// clang-format on
// NOLINTEND

TEST(the_types_are_as_described) {
  const described::RuntimeOptions wanted;
  const openember::RuntimeOptions given;
  EXPECT(given.link.retry_interval == wanted.link.retry_interval);
  EXPECT(static_cast<int>(given.link.profile) == static_cast<int>(wanted.link.profile));
  static_assert(static_cast<int>(openember::link::Profile::Client) ==
                static_cast<int>(described::link::Profile::Client));
  static_assert(described::ProtobufMessage<NodeInfo> && openember::ProtobufMessage<NodeInfo>);
  static_assert(!openember::ProtobufMessage<std::string>);
  static_assert(
      std::same_as<decltype(openember::CreateNode("")), std::shared_ptr<openember::core::Node>>);
}

TEST(the_older_names_and_bytes_that_do_not_parse) {
  const auto node = make_node();
  Queue<NodeHeartbeat> got;
  const auto subscription = node->CreateSubscriber<NodeHeartbeat>("/beat", got.pusher());
  node->CreatePublisher<openember::ByteBuffer>("/beat").Publish({255, 255, 255});
  EXPECT(reports(
      node, "parse_failure",
      "/beat: dropped 3 bytes from node tester that are no openember.msgs.node.v1.NodeHeartbeat"));

  const auto out = node->CreatePublisher<NodeHeartbeat>("/beat");
  NodeHeartbeat beat;
  beat.mutable_header()->set_sequence(7);
  out.Publish(beat);
  out.Publish({});
  EXPECT(got.pop().header().sequence() == 7 && !got.pop().has_header());
}

TEST(endpoints_announce_the_descriptors_that_rust_does) {
  const auto node = make_node();
  const auto out = node->Advertise<NodeHeartbeat>("/own");
  const auto files_of = [&](const std::string& topic) {
    const auto type = node->Context().Endpoints(topic, std::chrono::seconds(0)).at(0).types.at(0);
    EXPECT(type.encoding == openember::link::Encoding::Protobuf);
    EXPECT(type.name == "openember.msgs.node.v1.NodeHeartbeat");
    google::protobuf::FileDescriptorSet set;
    EXPECT(set.ParseFromString(type.schema) && set.file_size() == 3);
    return set.DebugString();
  };
  EXPECT(files_of("/own") == files_of("/nodes/tester/heartbeat"));
}

TEST(a_node_tells_of_itself_in_the_built_in_messages) {
  namespace msgs = openember::msgs;
  const auto node = make_node();
  auto logs = node->Subscribe<msgs::log::v1::LogRecord>("/logs/*");
  EXPECT(eventually([&] {
    node->Log(openember::core::LogLevel::Fatal, "on fire");
    return logs.Backlog() != 0;
  }));
  const auto record = logs.Recv();
  EXPECT(record.message() == "on fire" && record.level() == msgs::log::v1::LOG_LEVEL_FATAL);
  EXPECT(record.file() == __FILE__ && record.line() != 0 && record.node_name() == "tester");

  node->Describe(openember::core::NodeKind::Agent, "1.2");
  const auto registry = node->Registry();
  NodeInfo info;
  NodeHeartbeat beat;
  EXPECT(eventually([&] {
    const auto own = registry.Nodes().at(0);
    return info.ParseFromString(own.info) && info.version() == "1.2" &&
           beat.ParseFromString(own.heartbeat) && beat.node_name() == "tester";
  }));
  EXPECT(info.kind() == msgs::node::v1::NODE_KIND_AGENT);
  EXPECT(static_cast<int>(node->LifecycleState()) == beat.lifecycle_state());
}
