// Link from C++, where nothing goes wrong but what a peer does.
#include <roplat/link.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

#include "messages.h"
#include "support.h"

using namespace std::chrono_literals;
using namespace roplat::core;
using namespace roplat::link;

namespace {

struct Celsius {
  int degrees = 0;
};

/// It has protobuf's two methods, and no more.
struct Homemade {
  bool SerializeToString(std::string* out) const { return !(*out = text).empty(); }
  bool ParseFromArray(const void* data, int size) {
    return text.assign(static_cast<const char*>(data), static_cast<std::size_t>(size)) != "junk";
  }

  std::string text;
};

std::string in_directory(const std::string& name) {
  const char* const directory = std::getenv("ROPLAT_RUNTIME_DIR");
  return (directory != nullptr ? directory : "") + ("/" + name);
}

roplat::RuntimeOptions host(const std::string& name, Profile profile) {
  roplat::RuntimeOptions options{"robot", {}, {}};
  options.link.profile = profile;
  options.link.runtime_dir = in_directory(name);
  return options;
}

template <typename T>
T passed(const NodePointer& node, const std::string& topic, const T& message) {
  auto in = node->Subscribe<T>(topic);
  EXPECT(bool(node->Advertise<T>(topic).Publish(message)));
  return in.Recv(kPatience);
}

}  // namespace

template <>
struct roplat::link::MessageTraits<Celsius> {
  static MessageType Type() { return {Encoding::Custom, "Celsius", "decimal"}; }
  static std::string Serialize(const Celsius& value) { return std::to_string(value.degrees); }
  static bool Parse(ByteView bytes, Celsius& value) {
    value.degrees = std::stoi(std::string(bytes.begin(), bytes.end()));
    return true;
  }
};

TEST(each_kind_of_payload_arrives) {
  const auto node = make_node();
  EXPECT(passed<std::string>(node, "/text", "grüß") == "grüß");
  EXPECT(passed<std::string>(node, "/nothing", "").empty());
  EXPECT(passed<ByteBuffer>(node, "/bytes", {0, 255}) == ByteBuffer{0, 255});
  EXPECT(passed<ByteBuffer>(node, "/none", {}).empty());
  EXPECT(passed<Pose>(node, "/pose", {1.5, 7}).number == 7);
  EXPECT(passed(node, "/number", 2.5) == 2.5);
  EXPECT(passed(node, "/own", Celsius{-4}).degrees == -4);
  EXPECT(passed(node, "/homemade", Homemade{"plain"}).text == "plain");
  passed(node, "/tick", Tick{});
}

TEST(a_callback_gets_messages_in_order_with_their_origin) {
  const auto node = make_node("talker", {"robot", "lab", {}});
  Queue<std::pair<std::uint64_t, SampleInfo>> got;
  const auto subscription = node->Subscribe<Pose>(
      "/arm/*", [&got, unique = std::make_unique<int>()](const auto& pose, const SampleInfo& info) {
        got.push({pose.number, info});
      });
  const auto out = node->Advertise<Pose>("/arm/left");
  EXPECT(out.Subscribers() == 1);
  const auto before = std::chrono::system_clock::now() - 1min;
  for (std::uint64_t number = 1; number <= 100; ++number) {
    out.Publish({0, number});
  }
  const auto id = node->Context().Endpoints("/arm/left", 0s).at(1).id;
  for (std::uint64_t number = 1; number <= 100; ++number) {
    const auto [value, info] = got.pop();
    EXPECT(value == number && info.sequence == number && info.publisher == id);
    EXPECT(info.topic == "/arm/left" && info.sender == "talker" && info.type_name == "Pose");
    EXPECT(info.publish_time > before && info.age > 0s);
  }
  EXPECT(eventually([&] { return subscription.Statistics().received == 100; }));
  EXPECT(node->Name() == "talker" && node->InstanceId().size() == 16);
  EXPECT(node->Context().RobotId() == "robot" && node->Context().NamespaceName() == "lab");
}

TEST(a_subscriber_is_read_in_each_way) {
  const auto node = make_node();
  auto in = node->Subscribe<int>("/numbers");
  const auto out = node->Advertise<int>("/numbers");
  EXPECT(!in.TryRecv());
  EXPECT(throws<roplat::TimeoutError>(ROPLAT_TIMEOUT, "", [&] { return in.Recv(0s); }));
  EXPECT(throws(ROPLAT_TIMEOUT, "", [&] { in.Wait(1ms); }));
  std::optional<int> descriptor;
  EXPECT(eventually([&] { return !in.TryRecv() && (descriptor = in.Arm()).has_value(); }));
  for (int number = 1; number <= 6; ++number) {
    out.Publish(number);
  }
  EXPECT(is_readable(descriptor.value_or(-1), kPatience));
  in.Wait(kPatience);
  EXPECT(in.Backlog() == 6 && in.TryRecv() == 1 && in.Recv() == 2);
  EXPECT(in.RecvSample().second.sequence == 3);
  int sum = 0;
  in.RecvInPlace(kPatience, [&](const int& number) { sum = number; });
  for (const int number : in) {
    sum += number;
    if (number == 6) {
      in.Close();
    }
  }
  EXPECT(sum == 4 + 5 + 6);
}

TEST(a_loan_is_written_where_it_is_read) {
  const auto node = make_node();
  auto images = node->Subscribe<Image>("/image");
  auto views = node->Subscribe<ByteView>("/bytes");
  const auto camera = node->Advertise<Image>("/image");
  camera.Loan()->pixels[0] = 1;
  auto image = camera.Loan();
  image->pixels[9] = 2;
  EXPECT(throws(ROPLAT_BUSY, "loan", [&] { return camera.Loan(); }));
  EXPECT(throws(ROPLAT_BUSY, "loan", [&] { return camera.Publish(*image); }));
  EXPECT(bool(image.Commit()));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "over", [&] { return image.Commit(); }));
  images.RecvInPlace(kPatience, [](const Image& got, const SampleInfo& info) {
    EXPECT(got.pixels[9] == 2 && info.sequence == 1);
  });

  const auto out = node->Advertise<ByteBuffer>("/bytes");
  auto bytes = out.Loan(1000);
  std::fill(bytes.begin(), bytes.end(), 7);
  bytes.Commit();
  views.RecvInPlace(kPatience,
                    [](ByteView got) { EXPECT(got.size() == 1000 && *got.begin() == 7); });
  EXPECT(throws(ROPLAT_TOO_LARGE, "limit", [&] { return out.Loan(SIZE_MAX); }));

  bytes = out.Loan(8);
  out.Close();
  bytes[7] = 1;
  EXPECT(throws<roplat::Closed>(ROPLAT_CLOSED, "", [&] { return bytes.Commit(); }));
}

TEST(the_options_of_a_topic_hold) {
  const auto node = make_node();
  const auto out = node->Advertise<int>(Topic("/map").Latched().Priority(Priority::High));
  out.Publish(1);
  EXPECT(node->Subscribe<int>("/map").Recv(kPatience) == 1);

  auto newest = node->Subscribe<int>(Topic("/scan").KeepLast(2));
  auto brief = node->Subscribe<int>(Topic("/scan").Lifespan(1ns).Deadline(1ms));
  const auto scans = node->Advertise<int>("/scan");
  for (int number = 1; number <= 5; ++number) {
    scans.Publish(number);
  }
  EXPECT(newest.Recv(kPatience) == 4 && newest.Statistics().lost == 3);
  EXPECT(eventually([&] { return !brief.TryRecv() && brief.Statistics().deadlines_missed == 1; }));
  EXPECT(brief.Statistics().expired == 5);

  const auto all = node->Endpoints();
  const auto count = [&](auto matches) { return std::count_if(all.begin(), all.end(), matches); };
  EXPECT(count([](const Endpoint& it) {
           return it.name == "/map" && it.latched && it.role == Role::Publisher;
         }) == 1);
  EXPECT(count([](const Endpoint& it) {
           return it.keep_last == 2 && it.role == Role::Subscriber;
         }) == 1);
  EXPECT(count([](const Endpoint& it) { return it.lifespan == 1ns && it.deadline == 1ms; }) == 1);

  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "zero", [] { Topic("/a").KeepLast(0); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "zero", [] { Topic("/a").Lifespan(-1s); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "*", [&] { return node->Advertise<int>("/a/*"); }));
}

TEST(a_full_subscriber_shows_in_the_delivery) {
  const auto node = make_node();
  const auto in = node->Subscribe<int>("/numbers");
  const auto out = node->Advertise<int>("/numbers");
  int sent = 0;
  while (out.TryPublish(sent)) {
    EXPECT(++sent < 100000);
  }
  EXPECT(sent >= 1000 && out.Publish(0).passed_over == 1);
  EXPECT(reports(node, "slow_subscriber", "tester"));
}

TEST(what_is_no_message_is_dropped_and_reported) {
  const auto node = make_node();
  auto switches = node->Subscribe<Switch>("/switch");
  auto texts = node->Subscribe<std::string>("/text");
  auto homemade = node->Subscribe<Homemade>("/homemade");
  const auto send = [&](const char* topic, const ByteBuffer& bytes) {
    node->Advertise<ByteBuffer>(topic).Publish(bytes);
  };
  node->Advertise<Pose>("/switch").Publish({});
  send("/switch", ByteBuffer(sizeof(Switch), 2));
  send("/switch", {1});
  send("/text", {255});
  send("/homemade", {'j', 'u', 'n', 'k'});
  EXPECT(eventually([&] { return !switches.TryRecv() && switches.Statistics().invalid == 3; }));
  EXPECT(eventually([&] { return !texts.TryRecv() && texts.Statistics().invalid == 1; }));
  EXPECT(eventually([&] { return !homemade.TryRecv() && homemade.Statistics().invalid == 1; }));
  EXPECT(reports(node, "type_mismatch",
                 "/switch: dropped 16 bytes from node tester: expected Switch, got Pose"));
  EXPECT(reports(node, "parse_failure", "/homemade: dropped 4 bytes"));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "UTF-8",
                [&] { return node->Advertise<std::string>("/text").Publish("\xff"); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "serialised",
                [&] { return node->Advertise<Homemade>("/homemade").Publish({}); }));
}

TEST(raw_endpoints_meet_typed_ones) {
  const auto node = make_node();
  const auto thermometer = node->Advertise<Celsius>("/heat");
  const MessageType type = node->Context().Endpoints("/heat", 0s).at(0).types.at(0);
  EXPECT(type.encoding == Encoding::Custom && type.name == "Celsius" && type.schema == "decimal");
  Queue<std::size_t> sizes;
  const auto tap =
      node->SubscribeRaw("/heat", type, [&](ByteView bytes) { sizes.push(bytes.size()); });
  auto raw = node->SubscribeRaw("/heat", type);
  auto typed = node->Subscribe<Celsius>("/heat");
  const ByteBuffer digits{'2', '1'};
  node->AdvertiseRaw("/heat", type).Publish(digits);
  EXPECT(sizes.pop() == 2 && raw.Recv(kPatience) == digits && typed.Recv(kPatience).degrees == 21);

  const auto echo = node->CreateServiceRaw(
      "/echo", type, type, [](ByteView bytes) { return ByteBuffer(bytes.begin(), bytes.end()); });
  EXPECT(node->CreateClient<Celsius, Celsius>("/echo").Call({5})->degrees == 5);
  EXPECT(*node->CreateClientRaw("/echo", type, type).Call(digits) == digits);
}

TEST(a_call_gives_a_response_or_one_of_its_errors) {
  const auto node = make_node();
  const auto client = node->CreateClient<std::string, std::uint64_t>("/length");
  const auto alone = client.Call("four", 1ms);
  EXPECT(!alone && alone.error().code() == ROPLAT_NO_SERVER && alone.value_or(9) == 9);
  EXPECT(throws<roplat::NoServer>(ROPLAT_NO_SERVER, "/length", [&] { return *alone; }));
  EXPECT(!client.HasServer() && throws(ROPLAT_NO_SERVER, "", [&] { client.WaitForServer(30ms); }));

  Queue<bool> go;
  const auto service =
      node->CreateService<std::string, std::uint64_t>("/length", [&](const std::string& text) {
        if (text == "fail") {
          throw std::runtime_error("no ruler");
        }
        return text == "wait" && go.pop() ? 0 : text.size();
      });
  client.WaitForServer(kPatience);
  const auto answer = client.Call("four", kPatience);
  EXPECT(answer.has_value() && *answer == 4 && answer.error().code() == ROPLAT_OK);
  EXPECT(throws<roplat::HandlerFailed>(ROPLAT_HANDLER_FAILED, "no ruler",
                                       [&] { return *client.Call("fail"); }));
  EXPECT(node->CreateClient<int, int>("/length").Call(1).error().code() == ROPLAT_SCHEMA_MISMATCH);
  EXPECT(throws(ROPLAT_HANDLER_FAILED, "1 bytes are no string", [&] {
    return *node->CreateClient<ByteBuffer, ByteBuffer>("/length").Call({255});
  }));
  EXPECT(client.Call("wait", 50ms).error().code() == ROPLAT_TIMEOUT);
  go.push(true);

  const auto junk =
      node->CreateService<int, ByteBuffer>("/junk", [](int) { return ByteBuffer{1}; });
  EXPECT(throws(ROPLAT_HANDLER_FAILED, "1 bytes are no Pose",
                [&] { return *node->CreateClient<int, Pose>("/junk").Call(0); }));
}

TEST(threads_share_a_publisher_and_a_client) {
  const auto node = make_node();
  std::atomic<int> sum = 0;
  const auto subscription = node->Subscribe<int>("/numbers", [&](int number) { sum += number; });
  const auto service =
      node->CreateService<int, int>("/double", [](int number) { return 2 * number; });
  const auto out = node->Advertise<int>("/numbers");
  const auto client = node->CreateClient<int, int>("/double");
  std::array<std::future<void>, 4> workers;
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (int number = 1; number <= 100; ++number) {
        out.Publish(*client.Call(number, kPatience));
      }
    });
  }
  EXPECT(eventually([&] { return sum == 4 * 100 * 101; }));
}

TEST(tokens_and_nodes_are_seen_to_come_and_go) {
  const auto monitor = make_node("monitor");
  auto lidar = make_node("lidar");
  Queue<LivelinessEvent> tokens;
  Queue<NodeEvent> nodes;
  const auto watcher = monitor->WatchLiveliness("/**", tokens.pusher());
  auto token = lidar->AnnounceLiveliness();
  EXPECT(tokens.pop().name == "/nodes/lidar");
  token = {};
  EXPECT(!tokens.pop().alive);
  token = lidar->AnnounceToken("/ready");
  EXPECT(tokens.pop().name == "/ready");

  const auto registry = monitor->Registry();
  lidar->Report(Level::Error, "laser", "too hot");
  EXPECT(eventually([&] { return registry.Nodes().at(0).health == HealthState::Error; }));
  EXPECT(registry.Nodes().size() == 2 && registry.Nodes()[0].instance_id == lidar->InstanceId());
  const auto follower = monitor->Registry().Watch(nodes.pusher());
  EXPECT(nodes.pop().state == NodeState::Alive && nodes.pop().state == NodeState::Alive);
  lidar.reset();
  const NodeEvent gone = nodes.pop();
  EXPECT(gone.name == "lidar" && gone.state == NodeState::Offline);
}

TEST(parameters_are_declared_watched_and_set_from_afar) {
  const auto base = make_node("base");
  const auto own = base->Parameters();
  std::ofstream(in_directory("base.toml")) << "[base]\nwheels = 6\n";
  own.Load(in_directory("base.toml"));
  own.Declare(Declaration("gain", 1.5).Range(0, 10).Description("of the loop"));
  own.Declare(Declaration("mode", "slow").OneOf({"slow", "fast"}));
  own.Declare(Declaration("wheels", 4).ReadOnly());
  own.Declare({"on", true});
  own.Declare({"serial", UINT64_MAX});
  own.Declare({"table", ByteBuffer{0, 255}});
  EXPECT(own.Get<int>("wheels") == 6 && own.Get<double>("wheels") == 6 && own.Get<bool>("on"));
  EXPECT(own.Get<ByteBuffer>("table") == ByteBuffer{0, 255} && own.Get("mode") == Value("slow"));
  EXPECT(own.All().size() == 6 && std::get<std::uint64_t>(own.All().at("serial")) == UINT64_MAX);
  EXPECT(
      throws(ROPLAT_INVALID_ARGUMENT, "does not fit", [&] { return own.Get<unsigned>("serial"); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "type", [&] { return own.Get<std::string>("gain"); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "read-only", [&] { own.Set("wheels", 2); }));

  Queue<Values> changes;
  const auto watcher = own.Watch(changes.pusher());
  const auto remote = make_node("tuner")->ParametersOf("base");
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "one of",
                [&] { remote.SetAll({{"gain", 3}, {"mode", "wild"}}, kPatience); }));
  remote.SetAll({{"gain", 2}, {"mode", "fast"}}, kPatience);
  EXPECT(changes.pop() == Values{{"gain", 2.0}, {"mode", "fast"}});
  own.Set("gain", 2.5F);
  EXPECT(remote.Get<float>("gain", kPatience) == 2.5F);
  const auto all = remote.Describe(kPatience);
  const Declaration& gain = all.at(0).declaration;
  EXPECT(gain.range == std::pair(0.0, 10.0) && gain.description == "of the loop");
  EXPECT(gain.default_value == Value(1.5) && all[0].value == Value(2.5));
  EXPECT(all.at(1).declaration.allowed.size() == 2 && all.at(5).declaration.read_only);
  EXPECT(throws(ROPLAT_NO_SERVER, "", [&] { base->ParametersOf("nobody").Set("gain", 1, 1ms); }));
  EXPECT(remote.All() == own.All());

  auto absent = base->ParametersOf("nobody");
  std::thread closer([&] { absent.Close(); });
  EXPECT(throws(ROPLAT_CLOSED, "", [&] { return absent.Get("gain"); }));
  closer.join();
}

TEST(a_node_has_a_lifecycle_timers_and_diagnostics) {
  const auto node = make_node();
  EXPECT(node->LifecycleState() == LifecycleState::Active);
  const auto lifecycle = node->ManageLifecycle([](LifecycleTransition transition) {
    if (transition == LifecycleTransition::Activate) {
      throw std::runtime_error("no power");
    }
  });
  EXPECT(lifecycle.Transition(LifecycleTransition::Configure) == LifecycleState::Inactive);
  EXPECT(throws(ROPLAT_HANDLER_FAILED, "no power",
                [&] { return lifecycle.Transition(LifecycleTransition::Activate); }));
  EXPECT(node->LifecycleState() == LifecycleState::Error);

  Queue<Diagnostic> found;
  const auto watcher = node->WatchDiagnostics(found.pusher());
  const auto timer =
      node->CreateTimer(1ms, [&] { node->Report(Level::Warning, "battery", "low"); });
  const Diagnostic first = found.pop();
  EXPECT(first.kind == "custom" && first.level == Level::Warning && first.subject == "battery");
  EXPECT(first.message == "low" && first.count == 1 &&
         first.time <= std::chrono::steady_clock::now());
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "zero", [&] { return node->CreateTimer(0s, [] {}); }));
}

TEST(another_host_is_reached_over_mutual_tls) {
  const std::string make =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes 2>/dev/null ";
  const std::string command =
      "cd " + in_directory("") + " && " + make + "-subj /CN=ca -keyout ca.key -out ca.pem && " +
      make +
      "-subj /CN=robot -keyout robot.key -out robot.pem -CA ca.pem -CAkey ca.key "
      "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";
  EXPECT(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  const Tls tls{in_directory("ca.pem"), in_directory("robot.pem"), in_directory("robot.key"), true};
  auto options = host("robot", Profile::Router);
  options.link.listen = "tls/127.0.0.1:0";
  options.link.tls = tls;
  const auto robot = make_node("robot", options);
  const auto service =
      robot->CreateService<Pose, double>("/x", [](const Pose& pose) { return pose.x; });

  options = host("laptop", Profile::Client);
  options.link.connect = robot->Context().Listening().at(0);
  options.link.tls = tls;
  const auto laptop = make_node("laptop", options);
  laptop->Context().WaitConnected(kPatience);
  EXPECT(laptop->Context().Connection() == Connection::Connected);
  EXPECT(*laptop->CreateClient<Pose, double>("/x").Call({2.5, 0}, kPatience) == 2.5);
  auto in = laptop->Subscribe<Pose>("/pose");
  const auto out = robot->Advertise<Pose>("/pose");
  out.WaitForSubscribers(1, kPatience);
  out.Publish({0, 3});
  EXPECT(in.Recv(kPatience).number == 3);

  options.link.tls = Tls{tls.ca, {}, {}, true};
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "certificate", [&] { return Context(options); }));
}

TEST(the_exit_condition_ends_the_retries) {
  auto options = host("robot", Profile::Router);
  options.link.listen = "tcp/127.0.0.1:0";
  const Context robot(options);
  options = host("laptop", Profile::Client);
  options.link.connect = robot.Listening().at(0);
  options.link.retry_interval = 10ms;
  const auto give_up = std::make_shared<std::atomic<bool>>(false);
  options.link.exit_condition = [give_up] { return give_up->load(); };
  const auto node = make_node("laptop", options);
  node->Context().WaitConnected(kPatience);
  robot.Close();
  EXPECT(robot.IsClosed() && reports(node, "connection_lost", ""));
  EXPECT(eventually([&] { return node->Context().Connection() == Connection::Connecting; }));
  *give_up = true;
  EXPECT(throws(ROPLAT_CLOSED, "", [&] { node->Context().WaitConnected(); }));
  EXPECT(node->Context().Connection() == Connection::Stopped);

  options.link.retry_interval = 0s;
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "retry_interval", [&] { return Context(options); }));
  EXPECT(throws(ROPLAT_INVALID_ARGUMENT, "*", [] { return Context("r*"); }));
  // The sanitizer would find the zenoh runtime, which stays allocated if it is closed while
  // dialling.
  _exit(EXIT_SUCCESS);
}
