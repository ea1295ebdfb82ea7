/* Link's part of the C interface. Include <roplat.h>, not this. docs/cpp.md is its manual.
 *
 * Threads may share a handle. A null, closed or inherited one is an error, and so is one of another
 * kind than the parameter's name says. Each handle that a call stores ends with roplat_link_close.
 *
 * A callback gets its `user` pointer and an event, which is valid during the call. It returns
 * ROPLAT_OK, or what roplat_fail or a failed call has just given it. A call that takes `release`
 * keeps the callback, and calls release(user), unless that is null, once it is done with it: also
 * if the call fails, and on any thread. Other callbacks run before their call returns.
 */

#ifndef ROPLAT_LINK_C_H
#define ROPLAT_LINK_C_H

/* Written by cbindgen: `make roplat.h`. */
/* NOLINTBEGIN */

// How a context stands with other hosts.
typedef enum roplat_connection {
  ROPLAT_CONNECTION_LOCAL,
  ROPLAT_CONNECTION_CONNECTING,
  ROPLAT_CONNECTION_CONNECTED,
  ROPLAT_CONNECTION_STOPPED,
} roplat_connection;

// How the bytes of a message are to be read.
typedef enum roplat_encoding {
  ROPLAT_ENCODING_BYTES,
  ROPLAT_ENCODING_TEXT,
  ROPLAT_ENCODING_PROTOBUF,
  ROPLAT_ENCODING_TRANSPARENT,
  ROPLAT_ENCODING_CUSTOM,
} roplat_encoding;

// `HealthState` of the built-in messages.
typedef enum roplat_health {
  ROPLAT_HEALTH_UNSPECIFIED,
  ROPLAT_HEALTH_OK,
  ROPLAT_HEALTH_WARNING,
  ROPLAT_HEALTH_ERROR,
  ROPLAT_HEALTH_STALE,
} roplat_health;

// How grave a diagnostic is.
typedef enum roplat_level {
  ROPLAT_LEVEL_OK = 1,
  ROPLAT_LEVEL_WARNING,
  ROPLAT_LEVEL_ERROR,
} roplat_level;

// `NodeKind` of the built-in messages.
typedef enum roplat_node_kind {
  ROPLAT_NODE_KIND_SYSTEM = 1,
  ROPLAT_NODE_KIND_SERVICE,
  ROPLAT_NODE_KIND_TOOL,
  ROPLAT_NODE_KIND_APPLICATION,
  ROPLAT_NODE_KIND_DEVICE,
  ROPLAT_NODE_KIND_AGENT,
} roplat_node_kind;

// How a node stands in a registry.
typedef enum roplat_node_state {
  ROPLAT_NODE_STATE_ALIVE,
  ROPLAT_NODE_STATE_HUNG,
  ROPLAT_NODE_STATE_OFFLINE,
} roplat_node_state;

// Which messages go first where they share a network link.
typedef enum roplat_priority {
  ROPLAT_PRIORITY_NORMAL,
  ROPLAT_PRIORITY_LOW,
  ROPLAT_PRIORITY_HIGH,
} roplat_priority;

// A context's part in the network.
typedef enum roplat_profile {
  ROPLAT_PROFILE_AUTO,
  ROPLAT_PROFILE_PEER,
  ROPLAT_PROFILE_ROUTER,
  ROPLAT_PROFILE_CLIENT,
} roplat_profile;

// A number that a handle can tell.
typedef enum roplat_property {
  // A context's `roplat_connection`.
  ROPLAT_PROPERTY_CONNECTION,
  // 1 if a context has been shut down, else 0.
  ROPLAT_PROPERTY_IS_SHUT_DOWN,
  // How many subscribers get a publisher's next message. All other hosts together count as one.
  ROPLAT_PROPERTY_SUBSCRIBERS,
  // How many messages wait for a subscriber without a callback.
  ROPLAT_PROPERTY_BACKLOG,
  // 1 if a client knows of a server, else 0.
  ROPLAT_PROPERTY_HAS_SERVER,
  // A node's `roplat_state`.
  ROPLAT_PROPERTY_STATE,
} roplat_property;

// What an endpoint does.
typedef enum roplat_role {
  ROPLAT_ROLE_PUBLISHER,
  ROPLAT_ROLE_SUBSCRIBER,
  ROPLAT_ROLE_SERVER,
  ROPLAT_ROLE_CLIENT,
} roplat_role;

// `LogLevel` of the built-in messages.
typedef enum roplat_severity {
  ROPLAT_SEVERITY_TRACE = 1,
  ROPLAT_SEVERITY_DEBUG,
  ROPLAT_SEVERITY_INFO,
  ROPLAT_SEVERITY_WARNING,
  ROPLAT_SEVERITY_ERROR,
  ROPLAT_SEVERITY_FATAL,
} roplat_severity;

// `LifecycleState` of the built-in messages.
typedef enum roplat_state {
  ROPLAT_STATE_UNCONFIGURED = 1,
  ROPLAT_STATE_INACTIVE,
  ROPLAT_STATE_ACTIVE,
  ROPLAT_STATE_FINALIZED,
  ROPLAT_STATE_ERROR,
} roplat_state;

// A text that a handle can tell.
typedef enum roplat_text {
  // A context's robot.
  ROPLAT_TEXT_ROBOT_ID,
  // A context's namespace.
  ROPLAT_TEXT_NAMESPACE,
  // Each endpoint on which a context listens, with the port that the system chose for a port of 0.
  ROPLAT_TEXT_LISTENING,
  // A node's name.
  ROPLAT_TEXT_NAME,
  // What tells a node from others of its name.
  ROPLAT_TEXT_INSTANCE_ID,
} roplat_text;

// `LifecycleTransition` of the built-in messages.
typedef enum roplat_transition {
  ROPLAT_TRANSITION_CONFIGURE = 1,
  ROPLAT_TRANSITION_ACTIVATE,
  ROPLAT_TRANSITION_DEACTIVATE,
  ROPLAT_TRANSITION_CLEANUP,
  ROPLAT_TRANSITION_SHUTDOWN,
  ROPLAT_TRANSITION_RESET_ERROR,
} roplat_transition;

// `ParameterType` of the built-in messages.
typedef enum roplat_value_type {
  ROPLAT_VALUE_TYPE_ANY,
  ROPLAT_VALUE_TYPE_BOOL,
  ROPLAT_VALUE_TYPE_INT,
  ROPLAT_VALUE_TYPE_UINT,
  ROPLAT_VALUE_TYPE_DOUBLE,
  ROPLAT_VALUE_TYPE_STRING,
  ROPLAT_VALUE_TYPE_BYTES,
} roplat_value_type;

// A context, a node, or anything that a node makes.
typedef struct roplat_handle roplat_handle;

// PEM files for TLS. With these, a context takes `tls/` endpoints and no others.
typedef struct roplat_tls {
  // The authority that signs the other side's certificate.
  const char *ca;
  // This side's certificate. A listener needs one, and so does each side of mutual TLS.
  const char *certificate;
  // The certificate's private key.
  const char *private_key;
  // Whether the dialling side shows a certificate too.
  bool mutual;
} roplat_tls;

// Frees the `user` pointer of a callback.
typedef void (*roplat_release_callback)(void *user);

// What a context needs to know. Zero gives each its default, but for `robot_id`.
typedef struct roplat_link_options {
  // Only contexts with the same id see each other.
  const char *robot_id;
  // Goes before every name.
  const char *namespace_name;
  // A `roplat_profile`.
  uint32_t profile;
  // Endpoints such as `tcp/0.0.0.0:7447`, separated by commas.
  const char *listen;
  // Endpoints to dial, in the same form.
  const char *connect;
  // The time between two attempts to dial.
  uint64_t retry_interval_ns;
  // Encrypts the links to other hosts.
  const struct roplat_tls *tls;
  // Where the processes of this host meet, in place of `ROPLAT_RUNTIME_DIR`.
  const char *runtime_dir;
  // Asked ten times a second while nothing answers. Once it is true, the network is given up.
  // It must not call Roplat.
  bool (*exit_condition)(void *user);
  // What `exit_condition` gets.
  void *user;
  // Frees `user`.
  roplat_release_callback release;
} roplat_link_options;

// Text or bytes that belong to something else. No null character follows them.
typedef struct roplat_string {
  const char *data;
  size_t size;
} roplat_string;

// A name has got its first token, or lost its last.
typedef struct roplat_liveliness {
  struct roplat_string name;
  bool alive;
} roplat_liveliness;

// One finding of a node.
typedef struct roplat_diagnostic {
  // What it is about, such as `parse_failure` or `custom`.
  struct roplat_string kind;
  // A `roplat_level`.
  uint32_t level;
  // The topic, service, node or address, or the name of a custom diagnostic.
  struct roplat_string subject;
  // What happened.
  struct roplat_string message;
  // How often this kind has occurred for this subject.
  uint64_t count;
  // How long ago it was last reported.
  uint64_t age_ns;
} roplat_diagnostic;

// A topic's name with its quality of service. Zero gives each its default: reliable delivery.
typedef struct roplat_topic {
  // For a subscriber, `*` stands for one part of the name and `**` for any number.
  const char *name;
  // On either side: the publisher never waits, and a subscriber that is behind gets the newest so many.
  size_t keep_last;
  // On a publisher: a subscriber that joins later gets its last message.
  bool latched;
  // On either side: an older message is dropped.
  uint64_t lifespan_ns;
  // On a subscriber: a longer silence is counted and reported.
  uint64_t deadline_ns;
  // On a publisher: a `roplat_priority`.
  uint32_t priority;
} roplat_topic;

// What an endpoint announces of its messages. All zero is bytes, which match every type.
typedef struct roplat_type {
  // A `roplat_encoding`.
  uint32_t encoding;
  // The full name of a protobuf message, or any name for a custom encoding. The others need none.
  struct roplat_string name;
  // For protobuf an encoded `FileDescriptorSet`, which may be empty. For a transparent message
  // its layout, such as `Pose_LAYOUT`.
  struct roplat_string schema;
} roplat_type;

// A message to send.
typedef struct roplat_payload {
  // The bytes, or what `write` makes them from.
  const void *data;
  // How many bytes the message has.
  size_t size;
  // Unless it is null, this fills all `size` bytes where they are sent from. It must not call Roplat.
  void (*write)(const void *data, void *bytes, size_t size);
} roplat_payload;

// A publisher, a subscriber, a server or a client. An option that it has not set is zero.
typedef struct roplat_endpoint {
  // Unique among all endpoints.
  uint64_t id;
  // A `roplat_role`.
  uint32_t role;
  // The topic or service, or a subscriber's pattern.
  struct roplat_string name;
  // The node that made it.
  struct roplat_string node;
  // The message's type, or the request's and the reply's.
  const struct roplat_type *types;
  size_t type_count;
  size_t keep_last;
  bool latched;
  uint64_t lifespan_ns;
  uint64_t deadline_ns;
} roplat_endpoint;

// A request where it lies. It has been checked as a `roplat_sample` has.
typedef struct roplat_request {
  const void *data;
  size_t size;
  // For `roplat_reply`.
  void *reply;
} roplat_request;

// The value of a parameter. Only the field of its type counts.
typedef struct roplat_parameter_value {
  // A `roplat_value_type`.
  uint32_t value_type;
  bool bool_value;
  int64_t int_value;
  uint64_t uint_value;
  double double_value;
  // A string, or bytes.
  struct roplat_string string_value;
} roplat_parameter_value;

// A parameter's name, type, default and limits.
typedef struct roplat_declaration {
  // It has letters, digits, `_`, `-` and `.`.
  struct roplat_string name;
  // The parameter has the type of this.
  struct roplat_parameter_value default_value;
  struct roplat_string description;
  // Whether a number must be from `least` to `most`.
  bool has_range;
  double least;
  double most;
  // If there are any, a string must be one of these.
  const struct roplat_string *allowed;
  size_t allowed_count;
  // Whether it keeps its first value: the one from a file, or else the default.
  bool read_only;
} roplat_declaration;

// A parameter's name and value.
typedef struct roplat_parameter {
  struct roplat_string name;
  struct roplat_parameter_value value;
} roplat_parameter;

// Parameters at one moment.
typedef struct roplat_parameter_list {
  const struct roplat_parameter *items;
  size_t count;
} roplat_parameter_list;

// A parameter as it was declared, and its value.
typedef struct roplat_definition {
  struct roplat_declaration declaration;
  struct roplat_parameter_value value;
} roplat_definition;

// What a registry knows of one node. A watcher gets only the first three fields.
typedef struct roplat_node_status {
  struct roplat_string name;
  // Tells it from others of that name.
  struct roplat_string instance_id;
  // A `roplat_node_state`.
  uint32_t state;
  // The `roplat_health` of its last heartbeat, or stale if it is hung.
  uint32_t health;
  // Its encoded `NodeInfo`. It is empty until that has arrived.
  struct roplat_string info;
  // Its last encoded `NodeHeartbeat`. It is empty until one has arrived.
  struct roplat_string heartbeat;
} roplat_node_status;

// A message where it lies. A string is UTF-8, and a transparent message is aligned and valid.
typedef struct roplat_sample {
  const void *data;
  size_t size;
  // For `roplat_get_sample_info`.
  const void *origin;
} roplat_sample;

// Where a message comes from, and when. A stock zenoh program tells only the topic.
typedef struct roplat_sample_info {
  // The topic that it was published on, with no wildcard.
  struct roplat_string topic;
  // The publisher's node.
  struct roplat_string sender;
  // The name of the type that the publisher announced.
  struct roplat_string type_name;
  // The id of the publisher's endpoint, or zero.
  uint64_t publisher;
  // Its number among its publisher's messages, from 1.
  uint64_t sequence;
  // When it was published, on its sender's wall clock.
  uint64_t publish_time_unix_ns;
  // How long ago it was published. For one from another host with no lifespan, how long ago it arrived.
  uint64_t age_ns;
} roplat_sample_info;

// What has become of a subscriber's messages.
typedef struct roplat_statistics {
  // Handed to the application.
  uint64_t received;
  // Overtaken while the subscriber was behind, or lost on the network.
  uint64_t lost;
  // Dropped for their lifespan.
  uint64_t expired;
  // Dropped for their type, or because they did not parse.
  uint64_t invalid;
  // How many silences were longer than the deadline.
  uint64_t deadlines_missed;
} roplat_statistics;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Says why a callback fails, and gives `code` for it to return.
//
// `ROPLAT_MALFORMED` has a message or a request counted and reported as one that does not parse.
roplat_result roplat_fail(roplat_result code, const char *text);

// Opens the global context, which stays open until `roplat_shutdown` or the end of the process.
roplat_result roplat_init(const struct roplat_link_options *options,
                          struct roplat_handle **created);

// Opens a context beside the global one.
roplat_result roplat_create_context(const struct roplat_link_options *options,
                                    struct roplat_handle **created);

// Stores a new handle of a node's context, or with null of the global one.
roplat_result roplat_get_context(struct roplat_handle *node, struct roplat_handle **created);

// Sends what has been published, withdraws every endpoint, and ends waits and callbacks. Any
// thread or callback may call it. The handles must still be closed.
roplat_result roplat_shutdown(struct roplat_handle *context);

// Waits for `roplat_shutdown`, or for SIGINT or SIGTERM, which leave the context open. Callbacks
// run whether or not anybody spins.
roplat_result roplat_spin(struct roplat_handle *context);

// Withdraws a handle, from any thread. A call that waits on it fails with `ROPLAT_CLOSED`.
//
// No callback of it starts afterwards. This also waits for one that is running, unless a callback
// calls it. A context lasts for as long as anything that it has made.
roplat_result roplat_link_close(struct roplat_handle *handle);

// Lets no further callback of a subscription, a service, a watcher or a timer start. It never waits.
roplat_result roplat_cancel(struct roplat_handle *handle);

// Makes a node. It goes offline when it is closed; what it has made works on.
roplat_result roplat_create_node(struct roplat_handle *context,
                                 const char *name,
                                 struct roplat_handle **created);

// Declares the token `name`, or with null `/nodes/<node>`.
roplat_result roplat_announce(struct roplat_handle *node,
                              const char *name,
                              struct roplat_handle **created);

// Tells `callback` of the matching tokens that are there, and of each that comes or goes.
roplat_result roplat_watch_liveliness(struct roplat_handle *node,
                                      const char *pattern,
                                      roplat_result (*callback)(void*,
                                                                const struct roplat_liveliness*),
                                      void *user,
                                      roplat_release_callback release,
                                      struct roplat_handle **created);

// Calls `callback` after each period, with how many calls came before. After an overrun it skips.
roplat_result roplat_create_timer(struct roplat_handle *node,
                                  uint64_t period_ns,
                                  roplat_result (*callback)(void*, const uint64_t*),
                                  void *user,
                                  roplat_release_callback release,
                                  struct roplat_handle **created);

// Shows the latest diagnostic of each kind and subject, the most recent last.
roplat_result roplat_list_diagnostics(struct roplat_handle *node,
                                      roplat_result (*callback)(void*,
                                                                const struct roplat_diagnostic*),
                                      void *user);

// Tells `callback` of each diagnostic from now on. A repeat comes once a second at most.
roplat_result roplat_watch_diagnostics(struct roplat_handle *node,
                                       roplat_result (*callback)(void*,
                                                                 const struct roplat_diagnostic*),
                                       void *user,
                                       roplat_release_callback release,
                                       struct roplat_handle **created);

// Adds a diagnostic of the application's own. Its `roplat_level` stands until the next of that name.
roplat_result roplat_report(struct roplat_handle *node,
                            uint32_t level,
                            const char *name,
                            struct roplat_string message);

// Makes a publisher. A subscriber that is there before this returns gets its first message.
roplat_result roplat_advertise(struct roplat_handle *node,
                               const struct roplat_topic *topic,
                               const struct roplat_type *message_type,
                               struct roplat_handle **created);

// Sends a message. If `may_wait`, a reliable subscriber that is full gets up to 100 ms.
//
// Unless it is null, `passed_over` gets how many of those were full and not waited for.
roplat_result roplat_send(struct roplat_handle *publisher,
                          const struct roplat_payload *payload,
                          bool may_wait,
                          size_t *passed_over);

// Lends `size` bytes of the next message, aligned to 64, to fill where subscribers read them. They
// hold old data. It waits as `roplat_send` may.
//
// Until `roplat_end_loan`, the memory stays valid even if the publisher is closed, and other calls
// on it give `ROPLAT_BUSY`.
roplat_result roplat_begin_loan(struct roplat_handle *publisher, size_t size, void **bytes);

// Ends the open loan, and if `send`, sends it. The loan is over even if this fails.
roplat_result roplat_end_loan(struct roplat_handle *publisher, bool send, size_t *passed_over);

// Stores a `roplat_property` of a handle.
roplat_result roplat_link_get(struct roplat_handle *handle, uint32_t property, uint64_t *value);

// Shows a `roplat_text` of a handle.
roplat_result roplat_link_get_text(struct roplat_handle *handle,
                                   uint32_t property,
                                   roplat_result (*callback)(void*, const struct roplat_string*),
                                   void *user);

// Waits until a context is connected, a publisher has `subscribers` subscribers, a client knows of
// a server, or a subscriber without a callback has a backlog.
roplat_result roplat_link_wait(struct roplat_handle *handle,
                               size_t subscribers,
                               uint64_t timeout_ns);

// Shows the endpoints that match `pattern` for a context, where other hosts get `timeout_ns` to
// answer. With a null pattern, it shows those of a node.
roplat_result roplat_list_endpoints(struct roplat_handle *handle,
                                    const char *pattern,
                                    uint64_t timeout_ns,
                                    roplat_result (*callback)(void*, const struct roplat_endpoint*),
                                    void *user);

// Has `callback` answer each call, on a thread of its own. It calls `roplat_reply`, unless the
// reply is empty. If it fails, so does the call, with its text.
roplat_result roplat_create_service(struct roplat_handle *node,
                                    const char *name,
                                    const struct roplat_type *request_type,
                                    const struct roplat_type *reply_type,
                                    roplat_result (*callback)(void*, const struct roplat_request*),
                                    void *user,
                                    roplat_release_callback release,
                                    struct roplat_handle **created);

// Sets the reply to the request that a service's callback has got. It is sent when that returns.
roplat_result roplat_reply(const struct roplat_request *request,
                           const struct roplat_payload *payload);

// Makes a client. Its server may start before or after it.
roplat_result roplat_create_client(struct roplat_handle *node,
                                   const char *name,
                                   const struct roplat_type *request_type,
                                   const struct roplat_type *reply_type,
                                   struct roplat_handle **created);

// Calls the service once, waits for a server and its reply, and shows that to `callback`. It has
// been checked as a `roplat_sample` has.
//
// After `ROPLAT_NO_SERVER` and `ROPLAT_SCHEMA_MISMATCH` the call has not run. After `ROPLAT_TIMEOUT`
// and `ROPLAT_SERVER_GONE` it may have. `ROPLAT_HANDLER_FAILED` has the server's text.
roplat_result roplat_call(struct roplat_handle *client,
                          const struct roplat_payload *payload,
                          uint64_t timeout_ns,
                          roplat_result (*callback)(void*, const struct roplat_string*),
                          void *user);

// Sets what a node's `NodeInfo` says of its `roplat_node_kind` and of its version.
roplat_result roplat_describe(struct roplat_handle *node, uint32_t kind, const char *version);

// Publishes a record with a `roplat_severity` on `/logs/<node>`. It never waits. `file` and
// `function` may be null.
roplat_result roplat_log(struct roplat_handle *node,
                         uint32_t severity,
                         struct roplat_string message,
                         const char *file,
                         uint32_t line,
                         const char *function);

// Makes a node unconfigured, and has `callback` carry out each `roplat_transition`. If that fails,
// the state is `ROPLAT_STATE_ERROR`.
roplat_result roplat_manage_lifecycle(struct roplat_handle *node,
                                      roplat_result (*callback)(void*, const uint32_t*),
                                      void *user,
                                      roplat_release_callback release,
                                      struct roplat_handle **created);

// Makes a `roplat_transition` as a command would, on this thread. Unless it is null, `state` gets
// the new `roplat_state`.
roplat_result roplat_make_transition(struct roplat_handle *lifecycle,
                                     uint32_t transition,
                                     uint32_t *state);

// Stores a handle of the parameters of the node `name`, which may start later and on any host, or
// with null of the node's own. Timeouts count only for the first kind, and closing does not cut them short.
roplat_result roplat_open_parameters(struct roplat_handle *node,
                                     const char *name,
                                     struct roplat_handle **created);

// Takes first values for a node's own parameters from its table in a TOML file.
roplat_result roplat_load_parameters(struct roplat_handle *parameters, const char *file);

// Adds to a node's own parameters. The value is the one from a loaded file, or else the default.
roplat_result roplat_declare_parameter(struct roplat_handle *parameters,
                                       const struct roplat_declaration *declaration);

// Shows a parameter's value as a `roplat_value_type`. An integer is taken for any number where it fits.
roplat_result roplat_get_parameter(struct roplat_handle *parameters,
                                   const char *name,
                                   uint32_t value_type,
                                   uint64_t timeout_ns,
                                   roplat_result (*callback)(void*,
                                                             const struct roplat_parameter_value*),
                                   void *user);

// Sets several parameters at one moment, or none if one of them cannot take its value.
roplat_result roplat_set_parameters(struct roplat_handle *parameters,
                                    const struct roplat_parameter *values,
                                    size_t count,
                                    uint64_t timeout_ns);

// Shows all of a node's own parameters, by name.
roplat_result roplat_list_parameters(struct roplat_handle *parameters,
                                     roplat_result (*callback)(void*,
                                                               const struct roplat_parameter_list*),
                                     void *user);

// Shows each parameter of another node, with its declaration.
roplat_result roplat_describe_parameters(struct roplat_handle *parameters,
                                         uint64_t timeout_ns,
                                         roplat_result (*callback)(void*,
                                                                   const struct roplat_definition*),
                                         void *user);

// Calls `callback` after each change of a node's own parameters, with those that were set together.
roplat_result roplat_watch_parameters(struct roplat_handle *parameters,
                                      roplat_result (*callback)(void*,
                                                                const struct roplat_parameter_list*),
                                      void *user,
                                      roplat_release_callback release,
                                      struct roplat_handle **created);

// Starts to follow all nodes. Those of this host are known when it returns.
roplat_result roplat_create_registry(struct roplat_handle *node, struct roplat_handle **created);

// Shows the nodes that are alive or hung, by name.
roplat_result roplat_list_nodes(struct roplat_handle *registry,
                                roplat_result (*callback)(void*, const struct roplat_node_status*),
                                void *user);

// Tells `callback` of the nodes that are there, and of each change. The watcher keeps the registry going.
roplat_result roplat_watch_nodes(struct roplat_handle *registry,
                                 roplat_result (*callback)(void*, const struct roplat_node_status*),
                                 void *user,
                                 roplat_release_callback release,
                                 struct roplat_handle **created);

// Calls `callback` with each message of the matching topics, on a thread of its own.
roplat_result roplat_subscribe(struct roplat_handle *node,
                               const struct roplat_topic *topic,
                               const struct roplat_type *message_type,
                               roplat_result (*callback)(void*, const struct roplat_sample*),
                               void *user,
                               roplat_release_callback release,
                               struct roplat_handle **created);

// Makes a subscriber to read with `roplat_receive`. It is for one thread at a time.
roplat_result roplat_create_subscriber(struct roplat_handle *node,
                                       const struct roplat_topic *topic,
                                       const struct roplat_type *message_type,
                                       struct roplat_handle **created);

// Waits for the next message, and shows it to `callback`. After `ROPLAT_MALFORMED` it tries the
// next one. With a timeout of zero it never waits, and gives `ROPLAT_EMPTY` if there is none.
roplat_result roplat_receive(struct roplat_handle *subscriber,
                             uint64_t timeout_ns,
                             roplat_result (*callback)(void*, const struct roplat_sample*),
                             void *user);

// Prepares one sleep in your own event loop, after `roplat_receive` has given `ROPLAT_EMPTY`.
//
// It stores a descriptor that turns readable when there may be a message, or -1 if there may be one
// already. The descriptor is always the same one. Do not read or close it.
roplat_result roplat_arm(struct roplat_handle *subscriber, int *descriptor);

// Stores what is known of the sample that a callback has got. The strings last as long as that.
roplat_result roplat_get_sample_info(const struct roplat_sample *sample,
                                     struct roplat_sample_info *info);

// Stores the counts of a subscriber, with a callback or without.
roplat_result roplat_get_statistics(struct roplat_handle *subscriber,
                                    struct roplat_statistics *statistics);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ROPLAT_LINK_C_H */

/* NOLINTEND */
